"""``ScoreFusion``."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from sklspk._utils.members import NamedMembersMixin, check_names, is_named_list
from sklspk.base._kinds import kind_of
from sklspk.embeddings import IVectorExtractor
from sklspk.features import MFCCFeaturizer
from sklspk.recognizers._calibration import LogRatioWrapper
from sklspk.recognizers._cosine import CosineScorer
from sklspk.recognizers._plda import PLDAScorer
from sklspk.recognizers._reach import (
    back_end,
    embed,
    enroll,
    fit_with_sessions,
    score_speakers,
    unenroll,
)
from sklspk.recognizers._wrapper import clone_or_default


class ScoreFusion(NamedMembersMixin, LogRatioWrapper):
    """Join several recognizers' scores into one natural log-likelihood ratio.

    Parameters
    ----------
    estimators : list of (name, recognizer or pipeline), optional
        All take the same X. A search reaches ``name__parameter``. By default a GMM-UBM and
        i-vectors with PLDA or, for vectors, PLDA and cosine scoring.
    weights : list of float, optional
        Sum the scores with these weights, and learn none. That needs one training and no sessions,
        but the result is not calibrated.
    n_folds, p_target, n_jobs
        See :class:`ScoreCalibrator`, also for scores made elsewhere.

    Attributes
    ----------
    estimators_ : list of the fitted estimators
    coef_ : ndarray of shape (n_estimators,)
    intercept_ : float
    """

    _members = "estimators"

    def __init__(
        self,
        estimators: list[tuple[str, Any]] | None = None,
        *,
        weights: list[float] | None = None,
        n_folds: int = 3,
        p_target: float = 0.5,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.n_folds = n_folds
        self.p_target = p_target
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        super()._check_params()
        if self.estimators is not None and not (self.estimators and is_named_list(self.estimators)):
            raise ValueError("estimators must be a list of (name, estimator) pairs.")
        check_names([name for name, _ in self._named_members()], self.get_params(deep=False))

    def fit(self, X: Any, y: Any, sessions: Any = None) -> Self:
        """Fit the estimators and, unless they are given, the weights: see ``ScoreCalibrator``."""
        if self.weights is None:
            return super().fit(X, y, sessions)
        self.coef_, self.intercept_ = np.array(self.weights, float), 0.0
        if self.coef_.shape != (len(self._unfitted(X)),) or not np.isfinite(self.coef_).all():
            raise ValueError(f"{self._name}: weights must hold one number for each estimator.")
        self._fit_members(*self._check_training(X, y, sessions))
        return self

    def _unfitted(self, X: Any) -> list[Any]:
        if self.estimators is not None:
            return [clone(member) for _, member in self.estimators]
        if (kind := kind_of(X)) == "vectors":
            return [PLDAScorer(), CosineScorer()]
        front = [MFCCFeaturizer()] * (kind == "audio")
        return [clone_or_default(None, X), make_pipeline(*front, IVectorExtractor(), PLDAScorer())]

    def _fit_members(self, X: Any, y: np.ndarray, sessions: Any) -> list[Any]:
        self._adopt([fit_with_sessions(member, X, y, sessions) for member in self._unfitted(X)])
        return self.estimators_

    def _adopt(self, fitted: list[Any]) -> Self:
        if any(list(member.classes_) != list(fitted[0].classes_) for member in fitted):
            raise ValueError(f"{self._name}'s estimators must have the same speakers enrolled.")
        self.estimators_, self.classes_ = fitted, fitted[0].classes_
        return self

    def _inputs(self, X: Any) -> list[tuple[Any, Any]]:
        """Each member with its X. A row that ``_embed`` made is a dict of every member's."""
        check_is_fitted(self, "estimators_")
        split = isinstance(X, list) and bool(X) and isinstance(X[0], dict)
        return [(m, [row[i] for row in X] if split else X) for i, m in enumerate(self.estimators_)]

    def _embed(self, X: Any) -> Any:
        columns = [embed(member, own) for member, own in self._inputs(X)]
        return [dict(enumerate(row)) for row in zip(*columns, strict=True)]

    def _back_end(self) -> Any:
        return copy.copy(self)._adopt([back_end(member) for member in self.estimators_])

    def _fuse(self, scores: list[np.ndarray]) -> np.ndarray:
        return self.transform_scores(np.stack(scores, axis=-1) if len(scores) > 1 else scores[0])

    def score_speakers(self, X: Any) -> np.ndarray:
        """Log-likelihood ratios shaped ``(n, n_speakers)``, with columns as in ``classes_``."""
        return self._fuse([score_speakers(member, own) for member, own in self._inputs(X)])

    def score_pairs(self, X: Any, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """``score_speakers(X)[rows, columns]``. Some recognizers skip the other scores."""
        embedded = [(back_end(member), embed(member, own)) for member, own in self._inputs(X)]
        return self._fuse([member.score_pairs(own, rows, columns) for member, own in embedded])

    def enroll(self, X: Any, y: Any, *, keep: bool = False) -> Self:
        """An independent fitted recognizer for the speakers of y; with ``keep``, the old too."""
        return self._around([enroll(member, own, y, keep=keep) for member, own in self._inputs(X)])

    def unenroll(self, speakers: Any) -> Self:
        """An independent fitted recognizer without these speakers."""
        return self._around([unenroll(member, speakers) for member, _ in self._inputs(None)])
