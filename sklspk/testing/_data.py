"""Small seeded inputs of each kind, and comparisons of stages' outputs."""

from functools import cache

import numpy as np
from sklearn.utils import Bunch

from sklspk.audio import Audio
from sklspk.datasets import make_speakers
from sklspk.features import FrameUnion, MFCCFeaturizer, PitchVoicing
from sklspk.typing import Kind, Rows


@cache
def _corpus() -> Bunch:
    return make_speakers(8, 6, n_sessions=3, duration=1.0)


def sample_data(kind: Kind) -> tuple[Rows, np.ndarray]:
    """Eight speakers with six utterances each, as new objects that a stage could damage.

    Frames are eight cepstra, then F0 and voicing.
    """
    corpus = _corpus()
    if kind == "audio":
        return corpus.data.copy(), corpus.target.copy()
    frames = FrameUnion(
        [("mfcc", MFCCFeaturizer(8, deltas=0)), ("pitch", PitchVoicing())]
    ).fit_transform(corpus.data)
    if kind == "frames":
        return frames, corpus.target.copy()
    return np.array([row[:, :-2].mean(axis=0) for row in frames], float), corpus.target.copy()


def as_arrays(output: Rows) -> list[np.ndarray]:
    """A copy of each row's numbers."""
    return [np.array(row.samples if isinstance(row, Audio) else row) for row in output]


def agree(first: list[np.ndarray], second: list[np.ndarray]) -> bool:
    """Equal up to float32 rounding."""
    return len(first) == len(second) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=1e-3, atol=1e-3 * np.abs(a).max())
        for a, b in zip(first, second, strict=True)
    )
