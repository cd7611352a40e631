"""Trials of speakers whom a model has not heard, with the quality of both sides."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from sklspk.base import kind_of
from sklspk.composition import back_end, embed, enroll, join, take
from sklspk.trials import spread_sample
from sklspk.typing import Estimator, Rows
from sklspk.wrappers._quality_terms import TunedRange, pooled, qualities
from sklspk.wrappers._varied import VariedBatch, varied_enrollments, varied_tests

T = TypeVar("T")
Score: TypeAlias = Callable[[Estimator, Rows], np.ndarray]

_DRAWS_A_ROW = 3


class Trials(NamedTuple):
    """Every test against every speaker of one gallery."""

    scores: np.ndarray  # (n_tests, n_speakers, n_members)
    is_target: np.ndarray  # (n_tests, n_speakers)
    tests: np.ndarray  # their qualities
    enrolled: np.ndarray


def tuned_range(trials: list[Trials]) -> TunedRange:
    return TunedRange.of(
        np.vstack([t.tests for t in trials]), np.vstack([t.enrolled for t in trials])
    )


def flattened(trials: list[Trials], tuned: TunedRange) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each trial's terms, its scores and whether it is a target."""
    factors = (tuned.factors(one.tests, one.enrolled) for one in trials)
    return (
        np.vstack([(t[:, None] * e).reshape(-1, t.shape[1]) for t, e in factors]),
        np.vstack([one.scores.reshape(-1, one.scores.shape[2]) for one in trials]),
        np.concatenate([one.is_target.ravel() for one in trials]),
    )


def _unless_refused(
    work: Callable[[VariedBatch], T], batches: Iterable[VariedBatch]
) -> list[tuple[VariedBatch, T]]:
    """A condition that a model refuses is left out, and so lies outside the tuned range."""
    done, refusal = [], ValueError("No row holds a third of a second of speech. Give longer ones.")
    for batch in batches:
        try:
            done.append((batch._replace(rows=[]), work(batch)))
        except ValueError as error:
            refusal = error
    if not done:
        raise refusal
    return done


def _as_given(X: Rows, y: np.ndarray) -> VariedBatch:
    return VariedBatch(X, y, qualities(X, "Making trials"))


class HeldOutTests:
    """Test clips under varied conditions, embedded once by each of some models."""

    def __init__(
        self,
        models: list[Estimator],
        X: Rows,
        y: np.ndarray,
        most: int,
        rng: np.random.Generator,
        *,
        favoured: np.ndarray | None = None,
    ) -> None:
        """Each ``favoured`` speaker gets as many clips as four others, if they have the rows."""
        codes = np.unique(y, return_inverse=True)[1]
        shares = 4 * codes + np.isin(y, [] if favoured is None else favoured) * (
            np.arange(len(y)) % 4
        )
        plain = spread_sample(shares, most if kind_of(X) == "vectors" else most // 4)
        batches: Iterable[VariedBatch] = [_as_given(take(X, plain), y[plain])]
        if kind_of(X) != "vectors":
            count = min(most - len(plain), _DRAWS_A_ROW * len(y))
            batches = chain(
                batches, varied_tests(X, y, np.resize(spread_sample(shares, count), count), rng)
            )
        done = _unless_refused(lambda batch: [embed(one, batch.rows) for one in models], batches)
        self.embedded = [join(parts) for parts in zip(*(own for _, own in done), strict=True)]
        self.speakers = np.concatenate([batch.speakers for batch, _ in done])
        self.quality = np.vstack([batch.quality for batch, _ in done])

    def against(self, galleries: list[Estimator], enrolled: np.ndarray, score: Score) -> Trials:
        scores = [score(back_end(one), X) for one, X in zip(galleries, self.embedded, strict=True)]
        is_target = self.speakers[:, None] == galleries[0].classes_
        return Trials(np.stack(scores, axis=-1), is_target, self.quality, enrolled)


def varied_galleries(
    models: list[Estimator], X: Rows, y: np.ndarray, rng: np.random.Generator, *, n_draws: int
) -> Iterator[tuple[list[Estimator], np.ndarray]]:
    """Each model's gallery of the speakers of y, and their qualities: as given, and then varied."""
    yield [enroll(one, X, y) for one in models], pooled(_as_given(X, y).quality, y)
    for _ in range(n_draws if kind_of(X) != "vectors" else 0):
        batches = list(varied_enrollments(X, y, rng))
        if not batches:
            continue
        rows, speakers, quality = zip(*batches, strict=True)
        names = np.concatenate(speakers)
        with suppress(ValueError):  # a model that refuses a condition is not tuned on it
            yield (
                [enroll(one, join(rows), names) for one in models],
                pooled(np.vstack(quality), names),
            )
