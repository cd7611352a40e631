"""The terms through which a trial's two qualities move a threshold or a calibration.

A table of qualities has a row for each clip or speaker, and the fields of ``Quality`` as columns.
"""

from typing import NamedTuple, Self

import numpy as np

from sklspk.base import check_audio, kind_of, map_rows
from sklspk.composition import leaves
from sklspk.speech import WIDE_HZ, Quality, quality_of
from sklspk.typing import Rows

TYPICAL = Quality(seconds=3.0, clarity_db=24.0, low_hz=0.0, high_hz=8000.0, speech_odds=5.0)
N_TERMS = 13
_TYPICAL_ENROLLMENT = 20.0
FRAMES_A_SECOND = 100


def qualities(X: Rows, stage: str, n_jobs: int | None = 1) -> np.ndarray:
    """Audio is measured. Frames tell only their length, and vectors nothing."""
    if (kind := kind_of(X)) == "audio":
        return np.array(list(map_rows(quality_of, check_audio(X, stage), stage, n_jobs=n_jobs)))
    table = np.tile(TYPICAL, (len(X), 1))
    if kind == "frames":
        table[:, 0] = [len(row) / FRAMES_A_SECOND for row in leaves(X)[0]]
    return table


def pooled(table: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Each speaker's quality, sorted by name: the sum of the seconds, and the mean of the rest."""
    codes, seconds = np.unique(speakers, return_inverse=True)[1], table[:, 0] + 1e-9
    totals = np.bincount(codes, seconds)
    means = (np.bincount(codes, seconds * column) / totals for column in table.T[1:])
    return np.column_stack([totals, *means])


def flaws(table: np.ndarray, typical_seconds: float) -> np.ndarray:
    """``(n, 4)``: how short, noisy, narrow and thin. Each is 0 if typical, and about 1 if bad."""
    seconds, clarity_db, low_hz, high_hz, _ = table.T
    return np.column_stack(
        [
            np.log(typical_seconds / np.maximum(seconds, 0.05)) / 1.5,
            (TYPICAL.clarity_db - np.minimum(clarity_db, TYPICAL.clarity_db + 4)) / 15,
            np.clip((WIDE_HZ - high_hz) / (WIDE_HZ - 3800), 0, 1),
            low_hz / 300,
        ]
    )


class TunedRange(NamedTuple):
    """The least and the greatest flaws that were tuned on, each ``(2, 4)``."""

    tests: np.ndarray
    enrolled: np.ndarray

    @classmethod
    def of(cls, tests: np.ndarray, enrolled: np.ndarray) -> Self:
        sides = flaws(tests, TYPICAL.seconds), flaws(enrolled, _TYPICAL_ENROLLMENT)
        return cls(*(np.array([side.min(axis=0), side.max(axis=0)]) for side in sides))

    @classmethod
    def stored(cls, sides: list[np.ndarray] | None) -> Self:
        """From fitted state. With no range, every term but the constant is 0."""
        return cls(*(sides or np.zeros((2, 2, 4))))

    def factors(self, tests: np.ndarray, enrolled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``(n, N_TERMS)`` for each side. A trial's terms are the product of its two rows."""
        t = flaws(tests, TYPICAL.seconds).clip(*self.tests)
        e = flaws(enrolled, _TYPICAL_ENROLLMENT).clip(*self.enrolled)
        return (
            np.column_stack([np.ones(len(t)), t, np.ones_like(t), t]),
            np.column_stack([np.ones(len(e)), np.ones_like(e), e, e]),
        )

    def trust(self, tests: np.ndarray) -> np.ndarray:
        """1 for a clip within the range, falling to 0 as it gets shorter, noisier or narrower."""
        beyond = (flaws(tests, TYPICAL.seconds) - self.tests[1])[:, :3].max(axis=1)
        return np.clip(1 - beyond / 0.4, 0, 1)
