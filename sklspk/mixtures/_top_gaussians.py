"""Likelihood ratios of mean-adapted mixtures, from each frame's few best Gaussians.

K counts speakers; other symbols are as in ``_statistics``. With u a frame's whitened distance
from a Gaussian's mean, and o the speaker's whitened offset of that mean, the speaker's log density
is the background's plus ``o . u - |o|² / 2``.
"""

import numpy as np

from sklspk.kernels import (
    LOG2E,
    WIDTH,
    aligned_empty,
    exp2,
    f32,
    kernel,
    load,
    maximum,
    spread,
    store,
)
from sklspk.mixtures._statistics import Mixture, blocks, expand, linear_form


def lay_out_offsets(offsets: np.ndarray) -> np.ndarray:
    """``(K, G, D)`` to ``(ceil(K / WIDTH), G, D + 1, WIDTH)``: speakers fill the lanes."""
    n_speakers, n_gaussians, width = offsets.shape
    table = aligned_empty((-(-n_speakers // WIDTH), n_gaussians, width + 1, WIDTH), np.float32)
    table[-1] = 0
    _fill_table(np.array(offsets, np.float32, copy=None), table)
    return table


@kernel
def _fill_table(offsets: np.ndarray, table: np.ndarray) -> None:
    n_speakers, n_gaussians, width = offsets.shape
    for g in range(n_gaussians):
        for k in range(n_speakers):
            target, length = table[k // WIDTH, g, :, k % WIDTH], f32(0)
            for d in range(width):
                target[d] = LOG2E * offsets[k, g, d]
                length += offsets[k, g, d] ** 2
            target[width] = -LOG2E / 2 * length


@kernel
def _best_gaussians(joint: np.ndarray, n_top: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's best Gaussians ``(T, n_top)``, and their log2 posteriors among themselves."""
    best = np.zeros((len(joint), n_top), np.int64)
    values = np.full((len(joint), n_top), f32(-3e38))
    for t in range(len(joint)):
        top, bar = values[t], f32(-3e38)
        if t:  # the last frame's best are a good first guess, which few others will beat
            bar = f32(3e38)
            for g in best[t - 1]:
                bar = min(bar, joint[t, g])
        for g in range(joint.shape[1]):
            if joint[t, g] >= bar and joint[t, g] > top[-1]:
                place = n_top - 1
                while place and top[place - 1] < joint[t, g]:
                    top[place], best[t, place] = top[place - 1], best[t, place - 1]
                    place -= 1
                top[place], best[t, place] = joint[t, g], g
        peak, mass = top[0], f32(0)
        for value in top:
            mass += exp2(value - peak)
        for c in range(n_top):
            top[c] = top[c] - peak - np.log2(mass)
    return best, values


@kernel
def _add_log_ratios(
    frames: np.ndarray,
    best: np.ndarray,
    shares: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    table: np.ndarray,
    log_floor: float,
    totals: np.ndarray,
) -> None:
    (n_frames, n_top), width = best.shape, frames.shape[1]
    distances = np.empty((n_frames, n_top, width), np.float32)
    for t in range(n_frames):
        for c in range(n_top):
            for d in range(width):
                distances[t, c, d] = (frames[t, d] - means[best[t, c], d]) * scales[best[t, c], d]
    terms, lanes = np.empty((n_top, WIDTH), np.float32), np.empty((2, WIDTH), np.float32)
    for group in range(len(table)):
        product = np.ones(WIDTH)
        for t in range(n_frames):
            highest = spread(log_floor)
            for c in range(n_top):
                at = (group * table.shape[1] + best[t, c]) * (width + 1)
                even, odd = load(table, at + width), spread(shares[t, c])
                for d in range(width):
                    even, odd = odd, even + load(table, at + d) * spread(distances[t, c, d])
                store(terms, c, even + odd)
                highest = maximum(highest, even + odd)
            mass = exp2(spread(log_floor) - highest)
            for c in range(n_top):
                mass = mass + exp2(load(terms, c) - highest)
            store(lanes, 0, highest)
            store(lanes, 1, mass)
            for k in range(WIDTH):
                totals[group, k] += lanes[0, k]
                product[k] *= lanes[1, k]  # from 1 to n_top + 1, so one logarithm serves 64 frames
            if t % 64 == 63 or t == n_frames - 1:
                for k in range(WIDTH):
                    totals[group, k] += np.log2(product[k])
                    product[k] = 1


class TopGaussians:
    """A background model, ready to score frames against tables of speakers.

    A frame's ratio r counts as ``(r + floor) / (1 + floor)``.
    """

    def __init__(self, background: Mixture, n_top: int, floor: float) -> None:
        self.floor = floor
        self.centre = background.centre()
        self.form = linear_form(background, self.centre)
        self.means = background.means.astype(np.float32)
        self.scales = (background.variances**-0.5).astype(np.float32)
        self.n_top = min(n_top, len(self.form))

    def total_log_ratios(self, table: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Summed over the frames, for each speaker of the table and then its padding."""
        log_floor = f32(np.log2(self.floor) if self.floor else -1e30)
        totals = np.zeros((len(table), WIDTH))
        for block in blocks(frames):
            best, shares = _best_gaussians(expand(block, self.centre) @ self.form.T, self.n_top)
            _add_log_ratios(block, best, shares, self.means, self.scales, table, log_floor, totals)
        return totals.ravel() / LOG2E - len(frames) * np.log1p(self.floor)
