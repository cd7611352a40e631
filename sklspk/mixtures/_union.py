"""Union likelihoods: sums over every subset of streams of a given size.

K counts models, N streams, S the features of a stream and T frames. A model mixes G components.
Inside one, the streams are independent, and each is a mixture of J Gaussians. A joint mixture has
J = 1, and a separate mixture for each stream has G = 1.

With q the streams' likelihoods, the sum over all subsets that leave m streams out is the
elementary symmetric polynomial f[m] = e[N - m](q). Taking in one more stream turns f[m] into
q f[m] + f[m - 1], so all 2 ** N subsets cost O(N²).
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from sklspk._utils.jit import f32, kernel
from sklspk._utils.lanes import LOG2E, WIDTH, aligned_empty, exp2, load, spread, store, widen
from sklspk.mixtures._statistics import Mixture

# Added at every step, which keeps out both denormal numbers, which are slow, and 0 / 0.
_TINY = 1e-300


class UnionModels(NamedTuple):
    """A Gaussian's log2 likelihood is ``peak - sum((scale * x - shift) ** 2)``."""

    weights: np.ndarray  # (K, G)
    peaks: np.ndarray  # (K, G, N, J)
    scales: np.ndarray  # (K, G, N, J, S)
    shifts: np.ndarray  # (K, G, N, J, S)


def union_models(mixtures: Mixture, unit: np.ndarray, stream_size: int) -> UnionModels:
    """Lay out mixtures shaped ``(K, groups, n_gaussians, ...)``, with 1 group or one per stream.

    Likelihoods are relative to the peak of a Gaussian with the variances ``unit`` ``(N S,)``.
    """
    weights, means, variances = (np.asarray(array, np.float32) for array in mixtures)
    n_models, n_groups, n_gaussians = weights.shape
    if n_groups == 1:
        shape, outer, inner = (n_models, n_gaussians, -1, 1, stream_size), weights[:, 0], f32(1)
    else:
        shape = (n_models, 1, -1, n_gaussians, stream_size)
        outer, inner = np.ones((n_models, 1)), weights[:, None]
    scales = np.sqrt(LOG2E / 2 / variances).reshape(shape)
    heights = np.log2(scales * np.sqrt(2 / LOG2E * unit, dtype=f32).reshape(-1, 1, stream_size))
    peaks = sum(np.moveaxis(heights, -1, 0), np.log2(inner))
    return UnionModels(np.array(outer, np.float64), peaks, scales, scales * means.reshape(shape))


@numba.njit(inline="always")
def _stream_likelihood(
    x: Any, at: int, peaks: Any, scales: Any, shifts: Any, first: int, n: int, size: int, floor: Any
) -> Any:
    total = spread(floor)
    for j in range(first, first + n):
        exponent = spread(peaks[np.uintp(j)])
        for d in range(size):
            i = np.uintp(j * size + d)
            distance = load(x, at + d) * spread(scales[i]) - spread(shifts[i])
            exponent = exponent - distance * distance
        total = total + exp2(exponent)
    return widen(total)


@kernel
def _union_terms(
    x: np.ndarray,
    models: tuple[np.ndarray, ...],
    stream: tuple[int, ...],
    floor: float,
    likelihoods: np.ndarray,
    f: np.ndarray,
    out: np.ndarray,
) -> None:
    """``stream`` is any tuple of length S, which makes S a constant that loops unroll over."""
    weights = models[0]
    n_models, n_components, n_streams, n_inner = models[1].shape
    peaks, scales, shifts = models[1].ravel(), models[2].ravel(), models[3].ravel()
    size, n_orders, zero, tiny = len(stream), out.shape[2], spread(0.0), spread(_TINY)
    for k in range(n_models):
        for block in range(len(x)):
            sums = (block * n_models + k) * n_orders
            for m in range(n_orders):
                store(out, sums + m, tiny)
            for g in range(n_components):
                for s in range(n_streams):
                    at = (block * n_streams + s) * size
                    first = ((k * n_components + g) * n_streams + s) * n_inner
                    q = _stream_likelihood(x, at, peaks, scales, shifts, first, n_inner, size, floor)
                    store(likelihoods, s, q)
                for m in range(n_orders):
                    store(f, m, zero)
                weight = spread(weights[k, g])
                store(f, 0, weight * load(likelihoods, 0) if n_streams % 2 else weight)
                store(f, 1, weight if n_streams % 2 else zero)
                # Two streams at a time halve the loads and stores.
                for s in range(n_streams % 2, n_streams, 2):
                    p, q = load(likelihoods, s), load(likelihoods, s + 1)
                    both, either, below, two_below = p * q, p + q, zero, tiny
                    for m in range(min(s + 3, n_orders)):
                        here = load(f, m)
                        store(f, m, both * here + (either * below + two_below))
                        below, two_below = here, below
                for m in range(n_orders):
                    store(out, sums + m, load(out, sums + m) + load(f, m))


def union_likelihoods(
    frames: np.ndarray, models: UnionModels, *, most_left_out: int, floor: float
) -> np.ndarray:
    """f for m = 0 to ``most_left_out``, with ``floor`` added to every stream's likelihood.

    The shape is ``(ceil(T / WIDTH), K, most_left_out + 1, WIDTH)``; see ``along_time``.
    """
    n_blocks, n_streams = -(-len(frames) // WIDTH), models.peaks.shape[2]
    x = aligned_empty((n_blocks, frames.shape[1], WIDTH), np.float32)
    padded = np.concatenate([frames, frames[[-1] * (-len(frames) % WIDTH)]])
    x[:] = padded.reshape(n_blocks, WIDTH, -1).transpose(0, 2, 1)
    scratch = aligned_empty((2, n_streams + 1, WIDTH), np.float64)
    out = aligned_empty((n_blocks, len(models.weights), most_left_out + 1, WIDTH), np.float64)
    _union_terms(x, tuple(models), (0,) * models.scales.shape[-1], f32(floor), *scratch, out)
    return out


def along_time(blocked: np.ndarray, n_frames: int) -> np.ndarray:
    """``(n_blocks, ..., WIDTH)`` to ``(..., T)``."""
    return np.moveaxis(blocked, 0, -2).reshape(*blocked.shape[1:-1], -1)[..., :n_frames]
