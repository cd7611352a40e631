"""Posteriors and sufficient statistics of frames under a diagonal Gaussian mixture.

T counts frames, G Gaussians and D features. A log density is linear in the expanded frame
``[z, z², 1]``, where z is the frame less a centre, so a block of frames takes one float32 matrix
product. The centre keeps that product free of cancellation.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sklspk.kernels import LOG2E, WIDTH, exp2, f32, kernel, load, log, maximum, spread, store

BLOCK_FRAMES = 256
# Posteriors below 2 ** -BEAM of a frame's best are dropped. On speech that leaves a few dozen of
# hundreds, so adding them up one by one beats a second matrix product.
BEAM = 17.0


class Mixture(NamedTuple):
    """One mixture, or several along a leading axis."""

    weights: np.ndarray  # (..., G)
    means: np.ndarray  # (..., G, D)
    variances: np.ndarray  # (..., G, D)

    def centre(self) -> np.ndarray:
        return np.asarray(self.weights @ self.means, np.float32)


def linear_form(mixture: Mixture, centre: np.ndarray) -> np.ndarray:
    """``(..., G, 2 D + 1)``: its product with an expanded frame is log2(weight x density)."""
    means, precisions = mixture.means - centre, 1 / mixture.variances
    constants = np.log(np.maximum(mixture.weights, 1e-300)) - 0.5 * np.sum(
        np.log(2 * np.pi * mixture.variances) + means**2 * precisions, axis=-1
    )
    form = np.concatenate([means * precisions, -0.5 * precisions, constants[..., None]], axis=-1)
    return (form * np.log2(np.e)).astype(np.float32)


@kernel
def expand(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """``(T, 2 D + 1)``: each frame as ``[z, z², 1]``."""
    n_frames, width = frames.shape
    out = np.empty((n_frames, 2 * width + 1), np.float32)
    for t in range(n_frames):
        frame, first, second = frames[t], out[t], out[t, width:]
        for j in range(width):
            first[j] = frame[j] - centre[j]
        for j in range(width):
            second[j] = first[j] * first[j]
        second[width] = 1
    return out


def blocks(frames: np.ndarray, size: int = BLOCK_FRAMES) -> Iterator[np.ndarray]:
    """Read-only views of up to ``size`` frames. numba would compile again for writable ones."""
    frames = np.asarray(frames).view()
    frames.flags.writeable = False
    return (frames[start : start + size] for start in range(0, len(frames), size))


@kernel
def _accumulate(
    joint: np.ndarray, expanded: np.ndarray, beam: float, counts: np.ndarray, sums: np.ndarray
) -> float:
    """Add each frame's share to ``counts`` and ``sums``, and return the total log2 likelihood."""
    n_gaussians, width = sums.shape
    kept = np.empty(n_gaussians + 1, np.uint32)
    shares = np.empty(n_gaussians, np.float32)
    total = 0.0
    for t in range(len(joint)):
        row, frame = joint[t], expanded[t]
        best = row[0]
        for g in range(n_gaussians):
            best = row[g] if row[g] > best else best
        n_kept = np.uint64(0)
        for g in range(n_gaussians):
            kept[n_kept] = g
            n_kept += np.uint64(row[g] >= best - f32(beam))
        for k in range(n_kept):
            shares[k] = row[kept[k]] - best
        mass = f32(0)
        for k in range(n_kept):
            shares[k] = exp2(shares[k])
            mass += shares[k]
        total += best + np.log2(mass)
        for k in range(n_kept):
            share, target = shares[k] / mass, sums[kept[k]]
            counts[kept[k]] += share
            for j in range(width):
                target[j] += share * frame[j]
    return total


class Statistics(NamedTuple):
    """Sums over frames, weighted by their posteriors. They add up across workers."""

    counts: np.ndarray  # (G,)
    sums: np.ndarray  # (G, D) of z, or (G, 2 D) of z and z²
    log_likelihood: float


def collect(
    frames: np.ndarray, form: np.ndarray, centre: np.ndarray, *, order: int, beam: float = BEAM
) -> Statistics:
    """Statistics up to ``order`` 1 or 2 of frames ``(T, D)``, about ``centre``."""
    counts = np.zeros(len(form))
    sums = np.zeros((len(form), order * len(centre)), np.float32)
    total = 0.0
    # Small mixtures take longer blocks: many brief calls would have threads queue for the GIL.
    for block in blocks(frames, max(BLOCK_FRAMES, 2**17 // len(form))):
        expanded = expand(block, centre)
        total += _accumulate(expanded @ form.T, expanded, beam, counts, sums)
    return Statistics(counts, sums, total / float(LOG2E))


@kernel
def _log_sum_groups(joint: np.ndarray, n_gaussians: int) -> np.ndarray:
    """``(K G, T)`` log2 terms to ``(K, T)`` natural logs of their sums. Frames fill the lanes."""
    n_frames = joint.shape[1]
    out = np.empty((len(joint) // n_gaussians, n_frames), np.float32)
    masses, n_lanes = np.empty(out.size, np.float32), n_frames // WIDTH
    for k in range(len(out)):
        for v in range(n_lanes):
            first = k * n_gaussians * n_lanes + v
            best, mass = load(joint, first), spread(f32(0))
            for g in range(n_gaussians):
                best = maximum(best, load(joint, first + g * n_lanes))
            for g in range(n_gaussians):
                mass = mass + exp2(load(joint, first + g * n_lanes) - best)
            store(out, k * n_lanes + v, best)
            store(masses, k * n_lanes + v, mass)
    flat = out.reshape(-1)
    for i in range(len(flat)):
        flat[i] = flat[i] / LOG2E + log(masses[i])
    return out


def log_likelihoods(block: np.ndarray, forms: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """``(K, T)`` for one block of frames under K mixtures, given as forms ``(K, G, 2 D + 1)``."""
    # Whole vectors of frames, so that a frame is rounded the same way wherever it stands.
    expanded = np.pad(expand(block, centre), [(0, -len(block) % 32), (0, 0)]).T
    n_gaussians, at_once = forms.shape[1], max(1, 512 // forms.shape[1])
    groups = (
        forms[k : k + at_once].reshape(-1, len(expanded)) for k in range(0, len(forms), at_once)
    )
    return np.concatenate([_log_sum_groups(group @ expanded, n_gaussians) for group in groups])[
        :, : len(block)
    ]
