"""Mixtures of log F0, compared on a grid so that a whole clip's pitch may shift."""

import numpy as np
from scipy.special import logsumexp

from sklspk.mixtures import Mixture

_STEP = 0.02
_GRID = np.arange(np.log(20), np.log(1500), _STEP)
_FRAMES_AS_ONE = 20  # pitch changes so slowly that this many frames tell as much as one


def pitch_histograms(log_f0: list[np.ndarray]) -> np.ndarray:
    """``(n_rows, n_grid)`` counts."""
    bins = (np.rint((np.ravel(row) - _GRID[0]) / _STEP).clip(0, len(_GRID) - 1) for row in log_f0)
    return np.array([np.bincount(row.astype(int), minlength=len(_GRID)) for row in bins], float)


def log_densities(mixture: Mixture) -> np.ndarray:
    """``(n_grid,)``. A little of the mass is spread evenly, for the tracker's octave errors."""
    distances = np.square(_GRID[:, None] - mixture.means[:, 0]) / mixture.variances[:, 0]
    density = np.exp(-distances / 2) / np.sqrt(mixture.variances[:, 0]) @ mixture.weights
    return np.log(0.98 * density / density.sum() + 0.02 / len(_GRID))


def shifted_log_likelihoods(counts: np.ndarray, densities: np.ndarray, drift: float) -> np.ndarray:
    """``(n_rows, n_models)``, averaged over a shift of all log F0 with deviation ``drift``."""
    shifts = np.unique(np.rint(np.linspace(-3, 3, 25) * drift / _STEP).astype(int))
    prior = -0.5 * np.square(shifts * _STEP / drift)
    total = np.full((len(counts), len(densities)), -np.inf)
    for shift, weight in zip(shifts, prior - logsumexp(prior), strict=True):
        moved = np.roll(densities, shift, axis=1)
        np.logaddexp(total, counts @ moved.T / _FRAMES_AS_ONE + weight, out=total)
    return total


def session_drift(log_f0: list[np.ndarray], speakers: np.ndarray, sessions: np.ndarray) -> float:
    """The deviation of the change in median log F0 between two sessions; 0 if too few show it."""
    medians: dict[int, dict[int, list[np.ndarray]]] = {}
    for row, speaker, session in zip(log_f0, speakers, sessions, strict=True):
        if len(row):
            medians.setdefault(speaker, {}).setdefault(session, []).append(row)
    levels = [
        [np.median(np.concatenate(rows)) for rows in own.values()] for own in medians.values()
    ]
    degrees = sum(len(own) - 1 for own in levels)
    squares = sum(np.var(own) * len(own) for own in levels)
    return float(np.sqrt(2 * squares / degrees)) if degrees >= 5 else 0.0
