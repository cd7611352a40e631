"""The presets, beside the pretrained network CAM++."""

import time

import pandas as pd
from accuracy_identification import accuracy_table
from accuracy_recognizer import plain_cosine
from accuracy_verification import eer
from protocols import (
    DATA,
    at_8_khz,
    by_telephone,
    decoded,
    far_field,
    padded,
    verification_protocol,
)

from sklspk import enroll
from sklspk.presets import make_identifier, make_verifier

OWN_SOUNDS = {"noise": DATA / "noise/train", "rir": DATA / "rir/train", "random_state": 0}


def preset_identifier() -> pd.DataFrame:
    """Accuracy in % on identify-short."""
    presets = {"make_identifier(noise, rir)": make_identifier(**OWN_SOUNDS)}
    return accuracy_table(presets | {"CAM++, cosine": plain_cosine()})


def preset_verifier() -> pd.DataFrame:
    """EER in % on verify.csv."""
    background, enrollment, test = verification_protocol()
    far, rows = decoded(far_field("test").fit_transform(test.data)), {}
    presets = {"make_verifier(noise, rir)": make_verifier(**OWN_SOUNDS)}
    for name, model in (presets | {"CAM++, cosine": plain_cosine()}).items():
        training = enrollment if "CAM++" in name else background  # which it does not use
        start = time.perf_counter()
        model.fit(training.data, training.target)
        fit_time = time.perf_counter() - start
        gallery = enroll(model, enrollment.data, enrollment.target)
        start = time.perf_counter()
        rows[name] = {"clean": eer(gallery), "far-field": eer(gallery, far), "fit s": fit_time}
        rows[name]["ms a clip"] = 1e3 * (time.perf_counter() - start) / (2 * len(far))
        rows[name]["telephone tests"] = eer(gallery, by_telephone(test.data))
        for column, change in [
            ("telephone", by_telephone),
            ("8 kHz", at_8_khz),
            ("padded", lambda X: padded(X, 8, -38)),
        ]:
            alike = enroll(model, change(enrollment.data), enrollment.target)
            rows[name][f"{column}, both sides"] = eer(alike, change(test.data))
    return pd.DataFrame(rows).T
