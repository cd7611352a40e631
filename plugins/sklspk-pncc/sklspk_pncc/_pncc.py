"""The mathematics. Powers are shaped ``(n_frames, n_filters)``, with a frame every 10 ms."""

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal
from scipy.ndimage import correlate1d, uniform_filter1d

_WINDOW, _HOP = 0.0256, 0.01
_FRAMES_AT_ONCE = 2048


def _gammatones(sample_rate: int, n_fft: int, n_filters: int) -> np.ndarray:
    """Power responses ``(n_bins, n_filters)`` of unit area, evenly spaced in ERB rate."""
    centres = np.geomspace(200 + 228.8, sample_rate / 2 + 228.8, n_filters + 1)[:-1] - 228.8
    widths = 1.019 * (24.7 + centres / 9.265)
    responses = (
        1 + ((fft.rfftfreq(n_fft, 1 / sample_rate)[:, None] - centres) / widths) ** 2
    ) ** -4
    return (responses / responses.sum(axis=0)).astype(np.float32)


def _band_powers(samples: np.ndarray, sample_rate: int, n_filters: int) -> np.ndarray:
    width, step = round(_WINDOW * sample_rate), _HOP * sample_rate
    if len(samples) < width:
        raise ValueError(f"the clip is too short: PNCC needs {_WINDOW} s. Remove the row.")
    n_fft = fft.next_fast_len(width, real=True)
    filters, taper = (
        _gammatones(sample_rate, n_fft, n_filters),
        np.hamming(width).astype(np.float32),
    )
    windows = sliding_window_view(np.pad(samples, width // 2 + 1, "reflect"), width + 1)
    starts = np.rint(np.arange(int(len(samples) / step + 1e-9) + 1) * step).astype(int)
    powers = []
    for some in np.split(starts, range(_FRAMES_AT_ONCE, len(starts), _FRAMES_AT_ONCE)):
        frames = windows[some]
        spectra = fft.rfft((frames[:, 1:] - 0.97 * frames[:, :-1]) * taper, n_fft)
        powers.append(np.square(np.abs(spectra)) @ filters)
    return np.concatenate(powers)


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
    powers = _band_powers(samples, sample_rate, n_filters)
    powers *= _suppression_gains(powers)
    level = powers.mean(axis=1)
    running, _ = signal.lfilter([0.001], [1, -0.999], level, zi=[0.999 * level.mean()])
    powers /= running[:, None] + 1e-30
    orders = [fft.dct(powers ** (1 / 15), norm="ortho")[:, :n_ceps]]
    for _ in range(deltas):
        orders.append(correlate1d(orders[-1], np.arange(-2, 3) / 10, axis=0, mode="nearest"))
    return np.hstack(orders)
