"""``make_verification_scorer``."""

from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from sklspk._utils.seeds import RandomState, draw_seed
from sklspk.base._kinds import as_rows
from sklspk.base._labels import check_speakers
from sklspk.corruption._conditions import apply_condition, freeze_seeds
from sklspk.metrics import equal_error_rate
from sklspk.recognizers import enroll, score_speakers
from sklspk.recognizers._trials import enrollment_rows, read_sessions, sessions_or_rows, take

_NAME = "The verification scorer"


class _VerificationScorer:
    def __init__(self, condition: Any, enrollment: Any, metric: Any, seed: int) -> None:
        self.condition, self.enrollment, self.metric, self.seed = (
            condition,
            enrollment,
            metric,
            seed,
        )

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner="make_verification_scorer")
        request.score.add_request(param="sessions", alias=True)
        return request

    def _heard(self, condition: Any, X: list[Any], mask: np.ndarray) -> Any:
        rows = take(X, np.flatnonzero(mask))
        return rows if condition is None else apply_condition(condition, rows, seed=self.seed)

    def __call__(self, estimator: Any, X: Any, y: Any, sessions: Any = None) -> float:
        X = as_rows(X, _NAME)
        y = check_speakers(y, len(X), _NAME)
        if seen := set(y.tolist()) & set(estimator.classes_.tolist()):
            raise ValueError(
                f"{_NAME} needs speakers that training has not heard, but {min(seen)!r} is in "
                "both. Split with cv=GroupKFold() and groups=y."
            )
        sessions = sessions_or_rows(read_sessions(X, sessions, _NAME), len(X), _NAME)
        enrolled = enrollment_rows(y, sessions)
        if not enrolled.any():
            raise ValueError(
                f"{_NAME} has no target trials: no speaker of this fold has two sessions. Use "
                "fewer folds, or add recordings from other days."
            )
        gallery = enroll(estimator, self._heard(self.enrollment, X, enrolled), y[enrolled])
        scores = score_speakers(gallery, self._heard(self.condition, X, ~enrolled))
        return -self.metric(y[~enrolled, None] == gallery.classes_, scores)


def make_verification_scorer(
    condition: Any = None,
    *,
    enrollment: Any = None,
    metric: Any = equal_error_rate,
    random_state: RandomState = None,
) -> Any:
    """A scorer for searches that gives minus the EER on a fold's unseen speakers.

    Each speaker with several sessions is enrolled from the first, and tested on the others.
    Speakers with one session are impostors only. Use it with ``GroupKFold`` and ``groups=y``.
    Sessions are read from the ``Audio`` rows, or passed as ``sessions`` by metadata routing.

    Parameters
    ----------
    condition, enrollment : audio stage or pipeline of them, optional
        Applied to the test rows and to the enrollment rows.
    metric : callable
        Any error of ``(y_true, y_score)``, such as ``min_dcf``.
    random_state : int, NumPy generator or None
        Seeds the conditions that have no seed of their own, once for all candidates.
    """
    sides = freeze_seeds(condition), freeze_seeds(enrollment)
    return _VerificationScorer(*sides, metric, draw_seed(random_state))
