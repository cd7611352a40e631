"""The mathematics. Powers are shaped ``(n_frames, n_filters)``, with a frame every 10 ms."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import fft, signal
from scipy.ndimage import uniform_filter1d

from sklspk.features import band_energies, with_deltas

_WINDOW = 0.0256


@dataclass(frozen=True)
class _Gammatones:
    """Power responses of unit area, evenly spaced in ERB rate."""

    n_filters: int

    def __call__(self, hz: np.ndarray, sample_rate: int) -> np.ndarray:
        edges = np.geomspace(200 + 228.8, sample_rate / 2 + 228.8, self.n_filters + 1) - 228.8
        widths = 1.019 * (24.7 + edges[:-1] / 9.265)
        responses = (1 + ((hz[:, None] - edges[:-1]) / widths) ** 2) ** -4
        return responses / responses.sum(axis=0)


@numba.njit(nogil=True)
def lower_envelope(x: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Follows x quickly downwards and slowly upwards."""
    out, level = np.empty_like(x), start.copy()
    for t in range(len(x)):
        for band in range(x.shape[1]):
            memory = 0.999 if x[t, band] >= level[band] else 0.5
            out[t, band] = level[band] = memory * level[band] + (1 - memory) * x[t, band]
    return out


@numba.njit(nogil=True)
def masked_in_time(x: np.ndarray) -> np.ndarray:
    """Onsets pass. What falls below a decaying peak, as echoes do, becomes a fifth of that peak."""
    out, peak = np.empty_like(x), np.zeros_like(x[0])
    for t in range(len(x)):
        for band in range(x.shape[1]):
            out[t, band] = x[t, band] if x[t, band] >= 0.85 * peak[band] else 0.2 * peak[band]
            peak[band] = max(0.85 * peak[band], x[t, band])
    return out


def _suppression_gains(powers: np.ndarray) -> np.ndarray:
    medium = uniform_filter1d(powers, 5, axis=0).clip(1e-10 * powers.mean())
    # A clip may open on speech, so the envelopes start from the noise of the whole.
    noise = lower_envelope(medium, np.quantile(medium, 0.05, axis=0).astype(medium.dtype))
    excess = np.maximum(medium - noise, 0)
    floor = lower_envelope(excess, np.zeros_like(excess[0]))
    kept = np.where(medium >= 2 * noise, np.maximum(masked_in_time(excess), floor), floor)
    return uniform_filter1d(kept / medium, 9, axis=1).clip(0)


def pncc(
    samples: np.ndarray, sample_rate: int, *, n_ceps: int, n_filters: int, deltas: int
) -> np.ndarray:
    """``(n_frames, n_ceps * (deltas + 1))`` from mono samples."""
    powers, _ = band_energies(samples, sample_rate, _Gammatones(n_filters), window=_WINDOW)
    powers *= _suppression_gains(powers)
    level = powers.mean(axis=1)
    running, _ = signal.lfilter([0.001], [1, -0.999], level, zi=[0.999 * level.mean()])
    powers /= running[:, None] + 1e-30
    return with_deltas(fft.dct(powers ** (1 / 15), norm="ortho")[:, :n_ceps].copy(), deltas, 2)
