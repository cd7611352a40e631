"""``bootstrap_interval``."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sklspk.metrics._trials import check_trials
from sklspk.utils import RandomState, check_count, check_number, draw_seed

Metric: TypeAlias = Callable[[np.ndarray, np.ndarray], float]


def bootstrap_interval(
    metric: Metric,
    y_true: ArrayLike,
    y_score: ArrayLike,
    speakers: ArrayLike,
    test_speakers: ArrayLike | None = None,
    *,
    confidence_level: float = 0.95,
    n_resamples: int = 1000,
    random_state: RandomState = 0,
) -> tuple[float, float]:
    """A percentile interval for a metric, from resampling speakers.

    One speaker's trials rise and fall together, so resampling trials gives far too narrow a range.

    Parameters
    ----------
    metric : callable
        Such as ``equal_error_rate``.
    y_true, y_score : array-like
    speakers : array-like
        Each trial's enrolled speaker. It is broadcast, so ``classes_`` serves for a score matrix.
    test_speakers : array-like, optional
        Each trial's test speaker, likewise. With it, speakers are resampled on both sides.
    confidence_level : float
    n_resamples : int
    random_state : int, NumPy generator or None
    """
    check_number("confidence_level", confidence_level, 0, 1)
    check_count("n_resamples", n_resamples, 10)
    is_target, scores = check_trials(y_true, y_score)
    given = [speakers, speakers if test_speakers is None else test_speakers]
    sides = np.array([np.broadcast_to(side, np.shape(y_score)).ravel() for side in given])
    names, codes = np.unique(sides, return_inverse=True)
    enrolled, tested = codes.reshape(2, -1)
    if len(set(enrolled[is_target])) < 2:
        raise ValueError("An interval over speakers needs target trials of at least two of them.")
    rng, values = np.random.default_rng(draw_seed(random_state)), list[float]()
    while len(values) < n_resamples:
        times = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        repeats = times[enrolled] * np.where(enrolled == tested, 1, times[tested])
        labels = np.repeat(is_target, repeats)
        if labels.any() and not labels.all():
            values.append(metric(labels, np.repeat(scores, repeats)))
    low, high = np.quantile(values, [(1 - confidence_level) / 2, (1 + confidence_level) / 2])
    return float(low), float(high)
