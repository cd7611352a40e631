"""The presets, beside Resemblyzer where it is installed."""

import importlib.util
import time

import numpy as np
import pandas as pd
from accuracy_identification import accuracy_table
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
from sklearn.pipeline import make_pipeline

from sklspk import CosineScorer, enroll
from sklspk.base import BaseFeaturizer
from sklspk.presets import make_identifier, make_verifier

OWN_SOUNDS = {"noise": DATA / "noise/train", "rir": DATA / "rir/train", "random_state": 0}


class Resemblyzer(BaseFeaturizer):
    output_kind = "vectors"

    def _learn(self, rows):
        from resemblyzer import VoiceEncoder

        self.encoder_ = VoiceEncoder("cpu", verbose=False)

    def _featurize(self, samples, sample_rate):
        from resemblyzer import preprocess_wav

        speech = preprocess_wav(np.array(samples))
        return self.encoder_.embed_utterance(speech if len(speech) else np.array(samples))


def peer() -> dict:
    plain_cosine = CosineScorer(None, center=False, whiten=False)
    installed = importlib.util.find_spec("resemblyzer")
    return {"Resemblyzer": make_pipeline(Resemblyzer(n_jobs=-1), plain_cosine)} if installed else {}


def preset_identifier() -> pd.DataFrame:
    """Accuracy in % on identify-short."""
    presets = {"make_identifier(noise, rir)": make_identifier(**OWN_SOUNDS)}
    return accuracy_table(presets | peer())


def preset_verifier() -> pd.DataFrame:
    """EER in % on verify.csv."""
    background, enrollment, test = verification_protocol()
    far, rows = decoded(far_field("test").fit_transform(test.data)), {}
    presets = {"make_verifier(noise, rir)": make_verifier(**OWN_SOUNDS)}
    for name, model in (presets | peer()).items():
        training = enrollment if name == "Resemblyzer" else background  # which it does not use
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
