"""Octave and third-octave bands."""

from functools import lru_cache

import numpy as np
from scipy import fft, signal

OCTAVES = (125, 250, 500, 1000, 2000, 4000)
THIRDS = (125, 160, 200, 250, 315, 400, 500, 630, 800, 1000, 1250, 1600, 2000, 2500, 3150, 4000)


@lru_cache(maxsize=128)
def _band_filter(centre: float, octaves: float, sample_rate: int) -> np.ndarray:
    low, high = centre * 2 ** (-octaves / 2), centre * 2 ** (octaves / 2)
    return signal.butter(
        4, [low, min(high, 0.49 * sample_rate)], "band", fs=sample_rate, output="sos"
    )


def band_pass(samples: np.ndarray, centre: float, octaves: float, sample_rate: int) -> np.ndarray:
    """Filter along the first axis, backwards in time so that ringing does not lengthen a decay."""
    return signal.sosfilt(_band_filter(centre, octaves, sample_rate), samples[::-1], axis=0)[::-1]


def settling_samples(centre: float, octaves: float, sample_rate: int) -> int:
    """How many samples at the end ``band_pass`` takes to reach its full gain."""
    return round(2 * sample_rate / (centre * (2 ** (octaves / 2) - 2 ** (-octaves / 2))))


def join_octaves(responses: np.ndarray, sample_rate: int) -> np.ndarray:
    """Each octave from its own response ``(6, n, n_channels)``; the outer two reach to the ends."""
    size = fft.next_fast_len(responses.shape[1] + sample_rate // 10, real=True)
    pitch = np.log2(np.maximum(fft.rfftfreq(size, 1 / sample_rate), 1) / OCTAVES[0])
    above = (1 + np.sin(np.pi * np.clip(4 * (pitch - np.arange(0.5, 5)[:, None]), -0.5, 0.5))) / 2
    shares = -np.diff(above, axis=0, prepend=1, append=0)
    spectrum = np.einsum("bf,bfc->fc", shares, fft.rfft(responses, size, axis=1))
    return fft.irfft(spectrum, size, axis=0)[: responses.shape[1]]
