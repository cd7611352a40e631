"""Scoring under conditions, which reach the test rows and, only if asked, the enrollment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

from sklearn.metrics import check_scoring

from sklspk.corruption import apply_condition
from sklspk.typing import Condition, Estimator, Labels, Rows

Scorer: TypeAlias = Callable[..., float]
Scoring: TypeAlias = str | Scorer | Sequence[str | Scorer] | Mapping[str, str | Scorer] | None
Scores: TypeAlias = float | dict[str, float]
Chain: TypeAlias = tuple[tuple[Condition, int], ...]


class Sides(NamedTuple):
    """The conditions, each with its seed, that the two sides of a trial go through in turn."""

    test: Chain = ()
    enrollment: Chain = ()

    def then(self, test: Condition, enrollment: Condition, seed: int) -> Self:
        return self._replace(
            test=(*self.test, (test, seed)), enrollment=(*self.enrollment, (enrollment, seed))
        )


def heard(chain: Chain, X: Rows) -> Rows:
    for condition, seed in chain:
        if condition is not None:
            X = apply_condition(condition, X, seed=seed)
    return X


class SidedScorer(ABC):
    """A scorer that may enroll some of its rows, and so has to apply conditions itself."""

    @property
    @abstractmethod
    def verifies(self) -> bool:
        """Whether it needs speakers that training has not heard."""

    @property
    @abstractmethod
    def errors(self) -> dict[str, str]:
        """The name of each error that it returns negated, by column; a lone one is ``score``."""

    @abstractmethod
    def score_under(
        self, sides: Sides, estimator: Estimator, X: Rows, y: Labels, sessions: Labels | None
    ) -> Scores: ...

    def __call__(
        self, estimator: Estimator, X: Rows, y: Labels, sessions: Labels | None = None
    ) -> Scores:
        return self.score_under(Sides(), estimator, X, y, sessions)


def error_names(scoring: Scoring) -> dict[str, str]:
    """What to call the error in each column that holds minus one."""
    if isinstance(scoring, SidedScorer):
        return scoring.errors
    if isinstance(scoring, str) and scoring.startswith("neg_"):
        return {"score": scoring.removeprefix("neg_").replace("_", " ").capitalize()}
    several = named_scorers(scoring) if _is_several(scoring) else {}
    return {
        name: error for name, one in several.items() if (error := error_names(one).get("score"))
    }


def _is_several(scoring: Scoring) -> bool:
    return not (scoring is None or isinstance(scoring, str) or callable(scoring))


def named_scorers(scoring: Scoring) -> Mapping[str, str | Scorer | None]:
    """Each scorer by the name of its column."""
    if scoring is None or isinstance(scoring, str) or callable(scoring):
        return {"score": scoring}
    if isinstance(scoring, Mapping):
        return scoring
    named = {
        one
        if isinstance(one, str)
        else error_names(one).get("score", getattr(one, "__name__", "score")): one
        for one in scoring
    }
    if len(named) < len(scoring):
        raise ValueError("Two of the scorers have the same name. Pass a dict that names each.")
    return named


def verifies(scoring: Scoring) -> bool:
    """Whether the test rows must be of speakers that training has not heard."""
    scorers = named_scorers(scoring).values()
    found = any(isinstance(one, SidedScorer) and one.verifies for one in scorers)
    if found and (names := [one for one in scorers if isinstance(one, str)]):
        raise ValueError(
            f"{names[0]!r} needs test speakers that training has heard, and a verification scorer "
            "needs new ones, so no fold suits both. Score them in separate calls."
        )
    return found


def score_under(
    scoring: Scoring,
    sides: Sides,
    estimator: Estimator,
    X: Rows,
    y: Labels,
    sessions: Labels | None = None,
) -> Scores:
    """One score, or a dict of them if ``scoring`` holds several."""
    if isinstance(scoring, SidedScorer):
        return scoring.score_under(sides, estimator, X, y, sessions)
    if not _is_several(scoring):
        return check_scoring(estimator, scoring)(estimator, heard(sides.test, X), y)
    named = named_scorers(scoring)
    plain = {name: one for name, one in named.items() if not isinstance(one, SidedScorer)}
    scores = {}
    if plain or not named:  # scored together, they share one prediction
        scores = check_scoring(estimator, plain)(estimator, heard(sides.test, X), y)
    for name, one in named.items():
        if isinstance(one, SidedScorer):
            scores[name] = one.score_under(sides, estimator, X, y, sessions)
    return {name: scores[name] for name in named}


def check_sides(scoring: Scoring, corrupt_enrollment: bool) -> None:
    if not verifies(scoring) and corrupt_enrollment:
        raise ValueError(
            "corrupt_enrollment needs scoring=make_verification_scorer(), as no other scorer "
            "enrolls. To corrupt the training rows, put the stage in the estimator."
        )
