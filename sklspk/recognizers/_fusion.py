"""``ScoreFusion``."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from sklspk._utils.members import NamedMembersMixin, check_names, is_named_list
from sklspk.audio._audio import source_header
from sklspk.base._featurizer import featurize_together, shares_decoding
from sklspk.base._kinds import check_audio, kind_of
from sklspk.base._stage import map_rows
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

# Sharing holds every member's features at once. Beyond this, memory matters more than decoding.
_MOST_SHARED_HOURS = 8


def _shared_featurizers(members: list[Any], X: Any) -> dict[int, Any]:
    """The featurizers that members start with, by position, if they should share a decoding."""
    found = {
        i: member[0]
        for i, member in enumerate(members)
        if type(member) is Pipeline and len(member) > 1 and shares_decoding(member[0])
    }
    if len(found) < 2:
        return {}
    headers = map_rows(source_header, check_audio(X, "ScoreFusion"), "ScoreFusion")
    seconds = sum(header.n_samples / header.sample_rate for header in headers)
    return found if seconds <= 3600 * _MOST_SHARED_HOURS else {}


def _past_featurizers(members: list[Any], shared: dict[int, Any], X: Any) -> list[tuple[Any, Any]]:
    """Each member with its X, or what follows a shared featurizer with its features."""
    inputs = [(member, X) for member in members]
    if shared:
        for i, features in zip(shared, featurize_together(list(shared.values()), X), strict=True):
            inputs[i] = members[i][1:], features
    return inputs


def _rejoined(member: Any, rest: Any) -> Any:
    """``rest`` behind a copy of the member's featurizer, if that was taken off."""
    if isinstance(member, Pipeline) and len(rest) < len(member):
        rest.steps.insert(0, copy.deepcopy(member.steps[0]))
    return rest


class ScoreFusion(NamedMembersMixin, LogRatioWrapper):
    """Join several recognizers' scores into one natural log-likelihood ratio.

    Parameters
    ----------
    estimators : list of (name, recognizer or pipeline), optional
        All take the same X, and up to 8 hours of audio are decoded once for all. A search reaches
        ``name__parameter``. By default a GMM-UBM and i-vectors with PLDA or, for vectors, PLDA and
        cosine scoring.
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

    @property
    def tunes_on_trials(self) -> bool:
        """Whether ``fit`` makes target trials, and so needs sessions."""
        return self.weights is None

    def _check_params(self) -> None:
        super()._check_params()
        if self.estimators is not None and not (self.estimators and is_named_list(self.estimators)):
            raise ValueError("estimators must be a list of (name, estimator) pairs.")
        check_names([name for name, _ in self._named_members()], self.get_params(deep=False))

    def fit(self, X: Any, y: Any, sessions: Any = None) -> Self:
        """Fit the estimators and, unless they are given, the weights: see ``ScoreCalibrator``."""
        if self.tunes_on_trials:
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
        members = self._unfitted(X)
        shared = {i: one.fit(X, y) for i, one in _shared_featurizers(members, X).items()}
        inputs = _past_featurizers(members, shared, X)
        for i, member in enumerate(members):
            rest, own = inputs.pop(0)  # which frees each one's features once it has trained
            members[i] = _rejoined(member, fit_with_sessions(rest, own, y, sessions))
        return self._adopt(members).estimators_

    def _adopt(self, fitted: list[Any]) -> Self:
        if any(list(member.classes_) != list(fitted[0].classes_) for member in fitted):
            raise ValueError(f"{self._name}'s estimators must have the same speakers enrolled.")
        self.estimators_, self.classes_ = fitted, fitted[0].classes_
        return self

    def _inner(self) -> list[Any]:
        check_is_fitted(self, "estimators_")
        return self.estimators_

    def _inputs(self, X: Any) -> list[tuple[Any, Any]]:
        """What is left to run of each member, with its X. ``_embed`` makes rows that are dicts."""
        members = self._inner()
        if isinstance(X, list) and X and isinstance(X[0], dict):
            return [(member, [row[i] for row in X]) for i, member in enumerate(members)]
        return _past_featurizers(members, _shared_featurizers(members, X), X)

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
        rests = [enroll(rest, own, y, keep=keep) for rest, own in self._inputs(X)]
        return self._around(list(map(_rejoined, self.estimators_, rests)))

    def unenroll(self, speakers: Any) -> Self:
        """An independent fitted recognizer without these speakers."""
        return self._around([unenroll(member, speakers) for member in self._inner()])
