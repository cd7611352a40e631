"""Tells speech from other sounds, by the frames or vectors that a model made of them."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from sklspk.mixtures import without_repeats
from sklspk.typing import Rows

_SYLLABLE_FRAMES = 8
# Relative to typical speech. Speech in noise at 0 dB, and in rooms, still passes all three.
_LEAST_MOVEMENT = 0.3
_LEAST_RHYTHM = 0.62
_FARTHEST_SPECTRUM = 0.7
_MARGIN = 1.25


def _describe(row: np.ndarray) -> np.ndarray:
    """``(4, n_features)``: the mean and spread, and the movement at syllable and at frame rate."""
    if np.ndim(row) == 1:
        return np.array([row, *np.zeros((3, len(row)))])
    frames = without_repeats(np.asarray(row))
    edges = np.arange(0, len(frames), _SYLLABLE_FRAMES)
    slow = np.add.reduceat(frames, edges) / np.diff(edges, append=len(frames))[:, None]
    fast = np.diff(frames, axis=0, prepend=frames[:1])
    return np.array([frames.mean(axis=0), frames.std(axis=0), slow.std(axis=0), fast.std(axis=0)])


class SpeechGate(BaseEstimator):
    """Passes rows that move like the training speech, and lie near it.

    A steady noise jitters from frame to frame but has no syllables, a tone does not move at all,
    and a ring tune's spectrum is far from any voice's. A vector can only show the last.
    """

    def _oddities(self, descriptions: np.ndarray) -> np.ndarray:
        """``(n, 3)``: stillness, lack of rhythm and distance. Each rises away from speech."""
        slow, fast = (
            np.log((descriptions[:, i] + 1e-6) / self.typical_[i]).mean(1) for i in (2, 3)
        )
        distances = np.square((descriptions[:, 0] - self.typical_[0]) / self.typical_[1]).mean(1)
        return np.column_stack([np.exp(-slow), np.exp(fast - slow), np.sqrt(distances)])

    def fit(self, X: Rows) -> Self:
        descriptions = np.array([_describe(row) for row in X])
        means, spreads = descriptions[:, 0], descriptions[:, 1]
        spread = np.sqrt(means.var(axis=0) + np.square(spreads).mean(axis=0))
        movements = np.median(descriptions[:, 2:], axis=0)
        self.typical_ = np.vstack([means.mean(axis=0), spread + 1e-6, movements + 1e-6])
        seen = np.quantile(self._oddities(descriptions), 0.98, axis=0)
        usual = [1 / _LEAST_MOVEMENT, 1 / _LEAST_RHYTHM, _FARTHEST_SPECTRUM]
        self.limits_ = np.maximum(usual, _MARGIN * seen)
        return self

    def predict(self, X: Rows) -> np.ndarray:
        return (self._oddities(np.array([_describe(row) for row in X])) <= self.limits_).all(axis=1)
