"""``make_verification_scorer``."""

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from sklspk.base import as_rows, check_speakers
from sklspk.composition import enroll, score_speakers, take
from sklspk.corruption import apply_condition, freeze_seeds
from sklspk.metrics import Metric, equal_error_rate
from sklspk.model_selection._robustness import Scorer
from sklspk.trials import enrollment_rows, read_sessions, sessions_or_rows
from sklspk.typing import Condition, Estimator, Labels, Rows
from sklspk.utils import RandomState, draw_seed

_NAME = "The verification scorer"


class _VerificationScorer:
    def __init__(
        self, condition: Condition, enrollment: Condition, metric: Metric, seed: int
    ) -> None:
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

    def _heard(self, condition: Condition, X: Rows, mask: np.ndarray) -> Rows:
        rows = take(X, np.flatnonzero(mask))
        return rows if condition is None else apply_condition(condition, rows, seed=self.seed)

    def __call__(
        self, estimator: Estimator, X: Rows, y: Labels, sessions: Labels | None = None
    ) -> float:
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
    condition: Condition = None,
    *,
    enrollment: Condition = None,
    metric: Metric = equal_error_rate,
    random_state: RandomState = None,
) -> Scorer:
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
