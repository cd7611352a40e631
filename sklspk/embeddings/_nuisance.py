"""MAP supervectors, and the directions in which they vary for one speaker."""

from functools import partial

import numpy as np
from sklearn.utils.extmath import randomized_svd

from sklspk.embeddings._total_variability import baum_welch, map_offsets
from sklspk.mixtures import Mixture
from sklspk.parallel import parallel_map
from sklspk.trials import group_rows
from sklspk.typing import Size

_MOST_BYTES = 300e6
_ROWS_FOR_AN_AXIS = 20


def _weights(background: Mixture) -> np.ndarray:
    """With these, a supervector's length bounds the divergence from the background."""
    return np.sqrt(background.weights, dtype=np.float32)[:, None]


def supervectors(background: Mixture, relevance: float, rows: list[np.ndarray]) -> np.ndarray:
    """``(n, n_gaussians * n_features)``: how far MAP adaptation to each row moves the means."""
    offsets = map_offsets(baum_welch(rows, background), relevance) * _weights(background)
    return offsets.reshape(len(rows), -1)


def _deviations(background: Mixture, relevance: float, rows: list[np.ndarray]) -> np.ndarray:
    vectors = supervectors(background, relevance, rows)
    return vectors - vectors.mean(axis=0)


def nuisance_axes(
    rows: list[np.ndarray],
    codes: np.ndarray,
    background: Mixture,
    count: Size,
    *,
    most_auto: int,
    relevance: float,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The orthonormal directions in which one speaker's utterances differ most, and by how much."""
    size = background.means.size
    speakers = [own for own in group_rows(codes) if len(own) > 1]
    room = max(int(_MOST_BYTES / 4 / size), 1000)
    speakers = speakers[:: -(-len(speakers) * 4 // room) or 1]
    lengths = np.array([len(own) for own in speakers])
    each = next(n for n in (room, 64, 32, 16, 8, 4) if np.minimum(lengths, n).sum() <= room)
    speakers = [own[:: -(-len(own) // each)] for own in speakers]
    supported = min(sum(len(own) - 1 for own in speakers), size - 1)
    if isinstance(count, str):
        count = min(most_auto, supported // _ROWS_FOR_AN_AXIS)
    if count > supported:
        raise ValueError(
            f"n_nuisance={count} needs more speakers with several utterances: the data supports "
            f"{supported}. Lower it."
        )
    if not count:
        return np.zeros((0, size), np.float32), np.zeros(0, np.float32)
    groups = [[rows[row] for row in own] for own in speakers]
    deviations, start = np.empty((sum(map(len, groups)), size), np.float32), 0
    for part in parallel_map(partial(_deviations, background, relevance), groups, n_jobs=n_jobs):
        deviations[start : (start := start + len(part))] = part
    _, spreads, axes = randomized_svd(deviations, count, n_iter=2, random_state=0)
    return axes, spreads


def without_nuisance(offsets: np.ndarray, axes: np.ndarray, background: Mixture) -> np.ndarray:
    """Whitened offsets ``(n, n_gaussians, n_features)`` less their part along the axes."""
    weights = _weights(background)
    along = (offsets * weights).reshape(len(offsets), -1) @ axes.T @ axes
    return offsets - along.reshape(offsets.shape) / weights
