"""Trials across sessions, from which scores are calibrated."""

import numpy as np
from sklearn.frozen import FrozenEstimator

from sklspk.base import kind_of
from sklspk.composition import fit_member, score_speakers, take
from sklspk.trials import count_sessions, enrollment_rows, speaker_folds
from sklspk.typing import Estimator, Rows
from sklspk.wrappers._held_out import HeldOutTests, Score, Trials, varied_galleries

_MOST_TRIALS_A_FOLD = 10**6
_MOST_CLIPS_A_FOLD = 1200


def trials_across_sessions(
    members: list[Estimator],
    X: Rows,
    y: np.ndarray,
    sessions: np.ndarray,
    held_out: np.ndarray,
    score: Score = score_speakers,
) -> list[Trials]:
    """Trials across sessions, of speakers that the members never heard."""
    train, rows = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    enrolled = enrollment_rows(y[rows], sessions[rows])
    known, tested = rows[enrolled], rows[~enrolled]
    models = [
        one
        if isinstance(one, FrozenEstimator)
        else fit_member(one, take(X, train), y[train], sessions[train])
        for one in members
    ]
    rng, most = np.random.default_rng(int(rows[0])), _MOST_TRIALS_A_FOLD // len(set(y[known]))
    if kind_of(X) != "vectors":
        most = min(most // 4, _MOST_CLIPS_A_FOLD)
    tests = HeldOutTests(models, take(X, tested), y[tested], most, rng, favoured=y[known])
    galleries = varied_galleries(models, take(X, known), y[known], rng, n_draws=5)
    return [tests.against(*gallery, score) for gallery in galleries]


def calibration_folds(
    y: np.ndarray, sessions: np.ndarray, most: int, stage: str
) -> list[np.ndarray]:
    n_sessions = count_sessions(y, sessions)[1]
    n_folds = min(most, int((n_sessions > 1).sum()), len(n_sessions) // 2)
    if n_folds < 2:
        raise ValueError(
            f"{stage} needs at least four speakers, two of them with several sessions, to "
            f"make target trials across sessions. Of the {len(n_sessions)} given, "
            f"{(n_sessions > 1).sum()} have several. Add recordings from other days."
        )
    return speaker_folds(y, sessions, n_folds)
