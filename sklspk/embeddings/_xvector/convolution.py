"""Convolution over time and frequency, and its gradients, without copying out the patches.

Activations are shaped ``(crops, times, bands, channels)``. A patch's values lie at fixed offsets
from its first, so the convolution and both gradients are matrix products whose left operand is
read through two lists of offsets. BLAS would need that operand copied, and is slow on so few
channels.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sklspk.kernels import WIDTH, f32, kernel, load, spread, store

_ROWS_IN_CACHE = 96
_TERMS_IN_CACHE = 192


class Window(NamedTuple):
    times: int
    bands: int
    time_stride: int = 1
    band_stride: int = 1

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, int, int]:
        return (
            shape[0],
            (shape[1] - self.times) // self.time_stride + 1,
            (shape[2] - self.bands) // self.band_stride + 1,
        )


@kernel
def _add_product(
    left: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    right: np.ndarray,
    out: np.ndarray,
    out_rows: np.ndarray,
    out_columns: np.ndarray,
) -> None:
    """Add ``sum_j left[rows[i] + terms[j]] * right[j, v]`` at ``out_rows[i] + out_columns[v]``.

    v and the places in ``out`` count whole lanes. Four rows by two lanes stay in registers.
    """
    n_lanes, last = len(out_columns), len(rows) - 1
    for first_row in range(0, len(rows), _ROWS_IN_CACHE):
        for first_term in range(0, len(terms), _TERMS_IN_CACHE):
            for v in range(0, n_lanes, 2):
                w = min(v + 1, n_lanes - 1)
                for i in range(first_row, min(first_row + _ROWS_IN_CACHE, len(rows)), 4):
                    a, b = rows[i], rows[min(i + 1, last)]
                    c, d = rows[min(i + 2, last)], rows[min(i + 3, last)]
                    av = aw = bv = bw = cv = cw = dv = dw = spread(f32(0))
                    for j in range(first_term, min(first_term + _TERMS_IN_CACHE, len(terms))):
                        term = terms[np.uintp(j)]
                        at_v, at_w = load(right, j * n_lanes + v), load(right, j * n_lanes + w)
                        x = spread(left[a + term])
                        av, aw = av + x * at_v, aw + x * at_w
                        x = spread(left[b + term])
                        bv, bw = bv + x * at_v, bw + x * at_w
                        x = spread(left[c + term])
                        cv, cw = cv + x * at_v, cw + x * at_w
                        x = spread(left[d + term])
                        dv, dw = dv + x * at_v, dw + x * at_w
                    for k, (on_v, on_w) in enumerate(((av, aw), (bv, bw), (cv, cw), (dv, dw))):
                        if i + k <= last:
                            place = out_rows[i + k] + out_columns[v]
                            store(out, place, load(out, place) + on_v)
                            if w > v:
                                place = out_rows[i + k] + out_columns[w]
                                store(out, place, load(out, place) + on_w)


def _grid(counts: tuple[int, ...], steps: tuple[int, ...]) -> np.ndarray:
    return np.dot(steps, np.indices(counts).reshape(len(counts), -1)).astype(np.uintp)


@lru_cache(maxsize=32)
def _patches(shape: tuple[int, ...], window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Where each patch starts in the flat activations, and where its values lie from there."""
    _, n_times, n_bands, n_channels = shape
    frame = n_bands * n_channels
    steps = n_times * frame, window.time_stride * frame, window.band_stride * n_channels
    offsets = _grid((window.times, window.bands * n_channels), (frame, 1))
    return _grid(window.output_shape(shape), steps), offsets


def _plain_product(
    left: np.ndarray, rows: np.ndarray, terms: np.ndarray, right: np.ndarray
) -> np.ndarray:
    out = np.zeros((len(rows), right.shape[1]), np.float32)
    n_lanes = right.shape[1] // WIDTH
    places = np.arange(0, len(rows) * n_lanes, n_lanes)
    _add_product(left.reshape(-1), rows, terms, right, out.reshape(-1), places, np.arange(n_lanes))
    return out


def convolve(x: np.ndarray, weights: np.ndarray, window: Window) -> np.ndarray:
    """Weights are ``(window's values, channels)``, with a multiple of WIDTH channels."""
    starts, offsets = _patches(x.shape, window)
    return _plain_product(x, starts, offsets, weights).reshape(*window.output_shape(x.shape), -1)


def weight_gradient(x: np.ndarray, gradient: np.ndarray, window: Window) -> np.ndarray:
    starts, offsets = _patches(x.shape, window)
    return _plain_product(x, offsets, starts, gradient.reshape(len(starts), -1))


def input_gradient(
    shape: tuple[int, ...], weights: np.ndarray, gradient: np.ndarray, window: Window
) -> np.ndarray:
    """For an input with a multiple of WIDTH channels."""
    (starts, offsets), n_channels = _patches(shape, window), weights.shape[1]
    out = np.zeros(shape, np.float32)
    _add_product(
        gradient.reshape(-1),
        np.arange(0, gradient.size, n_channels, dtype=np.uintp),
        np.arange(n_channels, dtype=np.uintp),
        np.ascontiguousarray(weights.T),
        out.reshape(-1),
        starts.astype(np.intp) // WIDTH,
        offsets[::WIDTH].astype(np.intp) // WIDTH,
    )
    return out
