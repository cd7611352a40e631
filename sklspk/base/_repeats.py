"""Finds the rows that only repeat another row of their speaker."""

from typing import Any

import numpy as np

from sklspk.audio import Audio
from sklspk.base._stage import map_rows
from sklspk.cache import digest
from sklspk.composition import MemberBatch, take
from sklspk.typing import Rows

_ROUNDING = 1e-4


def distinct_rows(X: Rows, codes: np.ndarray) -> np.ndarray:
    """The positions of the rows that are left once repeats are gone, in order.

    A repeat is no new evidence, but would make a model larger and surer. Frames and vectors count
    as equal up to rounding, which may depend on a row's place in a batch.
    """
    if isinstance(X, MemberBatch):
        return distinct_rows(X.parts[0], codes)
    if isinstance(X[0], Audio):
        keys = map_rows(lambda audio: digest(audio) or id(audio), list(X), "Finding repeats")
        firsts = {key: row for row, key in reversed(list(enumerate(zip(codes, keys, strict=True))))}
        return np.sort(list(firsts.values()))
    if isinstance(X, np.ndarray):
        marks = X.reshape(len(X), -1)[:, 0] + np.pi * X.reshape(len(X), -1)[:, -1]
    else:
        marks = np.array([np.ravel(row[len(row) // 2])[-1] + np.ravel(row[0])[0] for row in X])
    order = np.lexsort((marks, codes))
    alike = (np.diff(codes[order]) == 0) & (
        np.diff(marks[order]) <= _ROUNDING * np.abs(marks).max()
    )
    repeats = [
        order[i + 1] for i in np.flatnonzero(alike) if _are_equal(X[order[i]], X[order[i + 1]])
    ]
    return np.delete(np.arange(len(X)), repeats)


def _are_equal(a: np.ndarray, b: np.ndarray) -> bool:
    return np.shape(a) == np.shape(b) and np.abs(np.subtract(a, b)).max() <= _ROUNDING * np.ptp(a)


def without_repeated_rows(X: Rows, codes: np.ndarray) -> tuple[Any, np.ndarray]:
    kept = distinct_rows(X, codes)
    return (X, codes) if len(kept) == len(codes) else (take(X, kept), codes[kept])
