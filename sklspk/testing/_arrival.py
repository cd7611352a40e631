"""Checks that a featurizer gives the same answer for audio as devices deliver it."""

from collections.abc import Callable

import numpy as np

from sklspk.audio import Audio
from sklspk.base import check_audio
from sklspk.testing._case import Case, require

_TOLERANCE = 0.3  # of a column's deviation over all rows


def _changed(case: Case, change: Callable[[np.ndarray, int], np.ndarray]) -> list[np.ndarray]:
    rows = check_audio(case.X, "check_stage")
    return case.apply(
        case.fitted, [Audio(change(x.samples, x.sample_rate), x.sample_rate) for x in rows]
    )


def _summaries(output: list[np.ndarray]) -> np.ndarray:
    return np.array([np.atleast_2d(row).mean(axis=0) for row in output])


def _is_near(case: Case, output: list[np.ndarray]) -> bool:
    deviations = np.vstack(case.output).std(axis=0) + 1e-6
    errors = (_summaries(output) - _summaries(case.output)) / deviations
    lengths = [len(new) / len(old) for new, old in zip(output, case.output, strict=True)]
    return bool(np.sqrt(np.mean(errors**2)) < _TOLERANCE and 0.75 < np.mean(lengths) < 1.25)


def _padded(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    shape = 2 * sample_rate, *samples.shape[1:]
    tone = np.random.default_rng(0).normal(0, 0.003 * samples.std(), shape)
    return np.concatenate([np.zeros(shape), samples, tone])


def check_arrival(case: Case) -> None:
    require(
        _is_near(case, _changed(case, lambda samples, rate: samples + 0.05)),
        "a DC offset must not change the features",
    )
    if case.fitted.drop_silence:
        require(_is_near(case, _changed(case, _padded)), "padding must not change the features")
    faint = _changed(case, lambda samples, rate: samples * 0.01)
    promise = "a gain may scale or shift each column, but must change nothing else"
    require([len(row) for row in faint] == [len(row) for row in case.output], promise)
    old, new = (np.vstack(output).astype(float) for output in (case.output, faint))
    old, new = old - old.mean(axis=0), new - new.mean(axis=0)
    agreement = (old * new).sum(axis=0) + 1e-30
    require(
        (agreement >= 0.98 * np.linalg.norm(old, axis=0) * np.linalg.norm(new, axis=0)).all(),
        promise,
    )
