"""Fitting a wrapper's member."""

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from sklspk.composition._reach import enroll, final_step, is_wrapper, last_step, unwrap
from sklspk.typing import Estimator, Rows


def is_frozen(estimator: Estimator) -> bool:
    """Whether the step that names speakers is frozen, and so is never trained again."""
    if isinstance(estimator, Pipeline):
        return is_frozen(estimator[-1])
    return isinstance(estimator, FrozenEstimator)


def needs_sessions(estimator: Estimator) -> bool:
    """Whether some part tunes on target trials, which copies of one row must never make."""
    if is_frozen(estimator) or not is_wrapper(last := last_step(estimator)):
        return False
    return last.needs_sessions or any(map(needs_sessions, last.members()))


def _is_plain(estimator: Estimator, sessions: np.ndarray | None) -> bool:
    if isinstance(estimator, Pipeline):
        return _is_plain(estimator[-1], sessions)
    return not is_frozen(estimator) and (
        sessions is None or not has_fit_parameter(estimator, "sessions")
    )


def _fit(estimator: Estimator, X: Rows, y: np.ndarray, sessions: np.ndarray | None) -> Estimator:
    if _is_plain(estimator, sessions):
        return estimator.fit(X, y)
    if isinstance(estimator, FrozenEstimator):
        can_enroll = hasattr(final_step(estimator), "enroll")
        return enroll(estimator, X, y) if can_enroll else unwrap(estimator)
    if not isinstance(estimator, Pipeline):
        return estimator.fit(X, y, sessions=sessions)
    if len(estimator) > 1:
        head = estimator[:-1]
        X = head.fit_transform(X, y)
        estimator.steps[:-1] = head.steps
    name, last = estimator.steps[-1]
    estimator.steps[-1] = name, _fit(last, X, y, sessions)
    return estimator


def fit_member(
    estimator: Estimator, X: Rows, y: np.ndarray, sessions: np.ndarray | None = None
) -> Estimator:
    """A clone that is fitted for the speakers of y. Its final step gets any sessions that it takes.

    A ``FrozenEstimator`` is not trained again: the speakers are enrolled in a copy of it.
    """
    return _fit(clone(estimator), X, y, sessions)
