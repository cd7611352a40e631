"""``ScoreCalibrator``, and what it shares with ``ScoreFusion``."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from sklspk.base import BaseWrapper, kind_of
from sklspk.composition import enroll, fit_member, score_speakers, take
from sklspk.metrics import check_trials, fit_log_ratios
from sklspk.parallel import parallel_map
from sklspk.trials import count_sessions, enrollment_rows, speaker_folds, spread_sample
from sklspk.typing import Estimator, Kind, Rows
from sklspk.utils import check_count, check_number
from sklspk.wrappers._defaults import default_verifier

_MOST_TRIALS_A_FOLD = 10**6


def _held_out_scores(
    members: list[Estimator], X: Rows, y: np.ndarray, sessions: np.ndarray, held_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scores ``(n_trials, n_members)`` and labels, on speakers that the members never heard."""
    train, rows = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    enrolled = enrollment_rows(y[rows], sessions[rows])
    models, tests = rows[enrolled], rows[~enrolled]
    tests = tests[spread_sample(y[tests], _MOST_TRIALS_A_FOLD // len(set(y[models])))]
    scores = []
    for member in members:
        if not isinstance(member, FrozenEstimator):
            member = fit_member(member, take(X, train), y[train], sessions[train])
        gallery = enroll(member, take(X, models), y[models])
        scores.append(score_speakers(gallery, take(X, tests)).ravel())
    return np.column_stack(scores), (y[tests, None] == gallery.classes_).ravel()


class LogRatioWrapper(BaseWrapper):
    """Maps its members' scores linearly to a log-likelihood ratio.

    The map is learned from trials of held-out speakers across sessions.
    """

    n_folds: int
    p_target: float
    n_jobs: int | None

    def _check_params(self) -> None:
        check_count("n_folds", self.n_folds, 2)
        check_number("p_target", self.p_target, 1e-6, 1 - 1e-6)

    def _folds(self, y: np.ndarray, sessions: np.ndarray) -> list[np.ndarray]:
        n_sessions = count_sessions(y, sessions)[1]
        n_folds = min(self.n_folds, int((n_sessions > 1).sum()), len(n_sessions) // 2)
        if n_folds < 2:
            raise ValueError(
                f"{self._name} needs at least four speakers, two of them with several sessions, to "
                f"make target trials across sessions. Of the {len(n_sessions)} given, "
                f"{(n_sessions > 1).sum()} have several. Add recordings from other days."
            )
        return speaker_folds(y, sessions, n_folds)

    def _check_training(self, X: Rows, y: np.ndarray, sessions: np.ndarray | None) -> None:
        if kind_of(X) == "vectors" and not np.ndim(X[0]):
            raise ValueError(f"For scores made elsewhere, use {self._name}.fit_scores.")
        if self.needs_sessions and sessions is not None:
            self._folds(y, sessions)

    def _learn(self, X: Rows, y: np.ndarray, sessions: np.ndarray | None) -> None:
        assert sessions is not None
        task = partial(_held_out_scores, self.members(kind_of(X)), X, y, sessions)
        folds = parallel_map(task, self._folds(y, sessions), n_jobs=self.n_jobs)
        scores, is_target = map(np.concatenate, zip(*folds, strict=True))
        self.coef_, self.intercept_ = fit_log_ratios(scores, is_target, p_target=self.p_target)

    def _mapped(self, scores: list[np.ndarray]) -> np.ndarray:
        return self.transform_scores(np.stack(scores, axis=-1) if len(scores) > 1 else scores[0])

    def score_speakers(self, X: Rows) -> np.ndarray:
        """Log-likelihood ratios shaped ``(n, n_speakers)``, with columns as in ``classes_``."""
        return self._mapped(self.member_scores(X))

    def score_pairs(self, X: Rows, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """``score_speakers(X)[rows, columns]``. Some recognizers skip the other scores."""
        return self._mapped(self.member_pair_scores(X, rows, columns))

    def fit_scores(self, scores: ArrayLike, y_true: ArrayLike) -> Self:
        """Learn the map from given scores, ``(n_trials,)`` or ``(n_trials, n_systems)``."""
        self._validate_params_by_name()
        table = np.asarray(scores, np.float64)
        table = table.reshape(np.size(y_true), -1) if table.shape == np.shape(y_true) else table
        is_target, _ = check_trials(np.ravel(y_true), table.sum(axis=-1))
        self.coef_, self.intercept_ = fit_log_ratios(table, is_target, p_target=self.p_target)
        return self

    def transform_scores(self, scores: ArrayLike) -> np.ndarray:
        """Natural log-likelihood ratios. With several systems, they lie along the last axis."""
        check_is_fitted(self, "coef_")
        table = np.asarray(scores, np.float64)
        if not np.isfinite(table).all():
            raise ValueError("Some scores are NaN or infinite. Score those trials again.")
        return (
            table * self.coef_[0] if len(self.coef_) == 1 else table @ self.coef_
        ) + self.intercept_


class ScoreCalibrator(LogRatioWrapper):
    """Turn scores into natural log-likelihood ratios: 0 is even odds, and 4.6 is 100 to 1.

    ``fit`` trains the estimator ``n_folds + 1`` times, unless it is frozen. For scores made
    elsewhere, use ``fit_scores`` and ``transform_scores`` with no estimator.

    Parameters
    ----------
    estimator : recognizer or pipeline, optional
        By default ``GMMUBMVerifier``, after ``MFCCFeaturizer`` for audio, or ``PLDAScorer``.
    n_folds : int
        The most groups of speakers to hold out in turn.
    p_target : float
        The prior at which the calibration should be best.
    n_jobs : int, optional
        Folds to run at once.

    Attributes
    ----------
    estimator_ : the fitted estimator
    coef_ : ndarray of shape (1,)
    intercept_ : float
    """

    needs_sessions = gives_log_ratios = True

    def __init__(
        self,
        estimator: Estimator | None = None,
        *,
        n_folds: int = 3,
        p_target: float = 0.5,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_folds = n_folds
        self.p_target = p_target
        self.n_jobs = n_jobs

    def members(self, kind: Kind = "audio") -> list[Estimator]:
        return [default_verifier(kind) if self.estimator is None else self.estimator]
