"""Covariances of labelled vectors. N counts vectors, K speakers and D dimensions."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse


class Scatter(NamedTuple):
    counts: np.ndarray  # (K,)
    means: np.ndarray  # (K, D)
    within: np.ndarray  # (D, D), summed over the vectors


def speaker_means(X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = np.bincount(codes)
    membership = sparse.csr_array((np.ones(len(X), X.dtype), (codes, np.arange(len(X)))))
    return counts, membership @ X / counts[:, None]


def scatter(X: np.ndarray, codes: np.ndarray) -> Scatter:
    X = np.asarray(X, np.float64)
    counts, means = speaker_means(X, codes)
    return Scatter(counts, means, X.T @ X - (means.T * counts) @ means)


def shrunk(summed: np.ndarray, n: float, weight: float) -> np.ndarray:
    """A covariance from a sum over n, as if ``weight`` x D more vectors had been spherical."""
    size = len(summed)
    extra, variance = max(weight, 1e-8) * size, np.trace(summed) / size / n
    return (summed + extra * (variance if variance > 0 else 1) * np.eye(size)) / (n + extra)


def within_degrees(statistics: Scatter, what: str) -> int:
    """N - K, having checked that there is variation both within and between speakers."""
    if len(statistics.counts) < 2:
        raise ValueError(f"{what} needs at least two speakers, but got one class.")
    degrees = int(statistics.counts.sum()) - len(statistics.counts)
    if not degrees or np.trace(statistics.within) <= 1e-9 * statistics.counts @ np.square(
        statistics.means
    ).sum(axis=1):
        raise ValueError(
            f"{what} needs speakers with two or more different utterances. Cut the recordings "
            "into several rows, or use CosineScorer."
        )
    return degrees


def diagonalize(between: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Falling values, and axes that make ``within`` the identity and ``between`` diagonal."""
    values, axes = linalg.eigh(between, within, driver="gvd", check_finite=False)
    return np.maximum(values[::-1], 0), np.ascontiguousarray(axes[:, ::-1])
