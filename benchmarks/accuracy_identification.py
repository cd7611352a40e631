"""Closed-set identification in noise."""

import time

import pandas as pd
from protocols import DATA, by_telephone, decoded, load_protocol, noise
from sklearn.pipeline import make_pipeline

from sklspk import (
    GMMClassifier,
    MFCCFeaturizer,
    MulticonditionClassifier,
    NoiseAugmenter,
    SubbandFeaturizer,
    UnionGMMClassifier,
    all_estimators,
)

NOISES = [("melody", 10), ("melody", 0), ("ring", 10), ("real", 10), ("real", 0), ("white", 0)]


def accuracy_table(models: dict) -> pd.DataFrame:
    protocol = load_protocol("identify-short")
    train, test = protocol["train"], protocol["test"]
    heard = {"clean": decoded(test.data)}
    heard |= {f"{n} {snr} dB": decoded(noise(n, snr).corrupt(test.data)) for n, snr in NOISES}
    heard["telephone"] = by_telephone(test.data)
    rows = {}
    for name, model in models.items():
        start = time.perf_counter()
        model.fit(train.data, train.target)
        fitted = time.perf_counter()
        rows[name] = {key: 100 * model.score(X, test.target) for key, X in heard.items()}
        clip_time = (time.perf_counter() - fitted) / len(heard) / len(test.data)
        rows[name] |= {"fit s": fitted - start, "ms a clip": 1e3 * clip_time}
    return pd.DataFrame(rows).T


def identification() -> pd.DataFrame:
    """Accuracy in % on identify-short."""

    def union():
        return make_pipeline(SubbandFeaturizer(n_jobs=-1), UnionGMMClassifier(n_jobs=-1))

    paper = make_pipeline(
        SubbandFeaturizer(6, denoise=False, keep_level=True, window=0.02, taper="hamming"),
        UnionGMMClassifier(
            32,
            mixture="per_stream",
            max_corrupted=1.0,
            stream_floor=0,
            frame_floor=0,
            variance_ceiling=None,
            relevance=0,
            n_jobs=-1,
        ),
    )
    training_noise = NoiseAugmenter(DATA / "noise/train")
    pncc = all_estimators().get("PNCCFeaturizer")
    return accuracy_table(
        ({"PNCC + GMM": make_pipeline(pncc(), GMMClassifier(n_jobs=-1))} if pncc else {})
        | {
            "MFCC + GMM": make_pipeline(MFCCFeaturizer(), GMMClassifier(n_jobs=-1)),
            "Union, the paper's settings": paper,
            "Union, frame_floor=0": union().set_params(uniongmmclassifier__frame_floor=0),
            "Union": union(),
            "Union, multicondition": MulticonditionClassifier(
                union(), training_noise, random_state=0
            ),
        }
    )
