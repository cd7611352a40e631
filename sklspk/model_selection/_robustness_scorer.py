"""``make_robustness_scorer``."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from sklspk.corruption import freeze_seeds, name_conditions
from sklspk.model_selection._scoring import (
    Scorer,
    Scores,
    Scoring,
    SidedScorer,
    Sides,
    check_sides,
    error_names,
    score_under,
    verifies,
)
from sklspk.typing import Condition, Conditions, Estimator, Labels, Rows
from sklspk.utils import RandomState, draw_seed


@dataclass(frozen=True)
class _RobustnessScorer(SidedScorer):
    conditions: list[tuple[str, Condition]]
    scoring: Scoring
    seed: int
    corrupt_enrollment: bool = False

    @property
    def verifies(self) -> bool:
        return verifies(self.scoring)

    @property
    def errors(self) -> dict[str, str]:
        return error_names(self.scoring)

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner="make_robustness_scorer")
        if self.verifies:
            request.score.add_request(param="sessions", alias=True)
        return request

    def score_under(
        self, sides: Sides, estimator: Estimator, X: Rows, y: Labels, sessions: Labels | None
    ) -> Scores:
        each = []
        for _, condition in self.conditions:
            both = sides.then(condition, condition if self.corrupt_enrollment else None, self.seed)
            each.append(score_under(self.scoring, both, estimator, X, y, sessions))
        if tables := [one for one in each if isinstance(one, dict)]:
            return {name: float(np.mean([one[name] for one in tables])) for name in tables[0]}
        return float(np.mean(np.array(each)))


def make_robustness_scorer(
    conditions: Conditions,
    *,
    scoring: Scoring = "accuracy",
    corrupt_enrollment: bool = False,
    random_state: RandomState = None,
) -> Scorer:
    """A scorer for searches: the mean score over the test rows under each condition.

    The seed is drawn now, so every candidate hears the same noise.

    Parameters
    ----------
    conditions : condition or list of (name, condition)
        A condition is an audio stage, a pipeline of them, or None for clean speech.
    scoring : str, scorer, list or dict
        With a list or a dict, the scorer returns a dict.
    corrupt_enrollment : bool
        With a verification scorer, apply each condition to the enrollment as well as the tests.
    random_state : int, NumPy generator or None
        Seeds the conditions that have no seed of their own.
    """
    check_sides(scoring, corrupt_enrollment)
    named = [(name, freeze_seeds(condition)) for name, condition in name_conditions(conditions)]
    scorer = _RobustnessScorer(named, scoring, draw_seed(random_state), corrupt_enrollment)
    return cast(Scorer, scorer)
