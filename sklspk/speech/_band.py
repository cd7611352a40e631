"""Measures the band of frequencies that a recording has kept."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft, signal
from scipy.ndimage import median_filter, uniform_filter1d

from sklspk.audio import read_only
from sklspk.kernels import f32, kernel
from sklspk.speech._activity import block_size

WIDE_HZ = 6000.0  # a band that reaches this far lacks too little to be worth filling
_NARROWEST_HZ = 2800.0
_PROBED_BLOCKS = 12
_SURELY_WIDE = 1e-5  # the share of the power, in a probe at the top of the band
_WINDOW = 0.064
_MOST_FRAMES = 48
_CLIFF_DB, _CLIFF_HZ = 22.0, 350.0
_BASS_CUT_DB = 12.0


class Band(NamedTuple):
    """The edges in Hz. ``low`` is 0 unless a narrow band lacks its bass too."""

    low: float
    high: float


def full_band(sample_rate: int) -> Band:
    return Band(0.0, min(sample_rate / 2, 8000.0))


def within_band(centres: np.ndarray, band: Band, sample_rate: int) -> np.ndarray:
    """Mark the filters, by their centres in Hz, that the band's edges leave unharmed."""
    top = np.inf if band.high >= full_band(sample_rate).high else 0.96 * band.high
    return (centres >= 1.15 * band.low) & (centres < top)


@lru_cache(maxsize=8)
def _probes(sample_rate: int) -> np.ndarray:
    """Tapered sines and cosines, at two frequencies that only a wide band reaches."""
    top = min(0.905 * sample_rate / 2, WIDE_HZ + _CLIFF_HZ)  # resamplers roll off above
    size, hz = block_size(sample_rate), np.array([top, 1.02 * top])
    waves = np.exp(2j * np.pi * np.outer(hz, np.arange(size)) / sample_rate)
    waves *= signal.windows.blackmanharris(size)
    return np.vstack([waves.real, waves.imag]).astype(np.float32)


@kernel
def _reaches_the_top(x: np.ndarray, probes: np.ndarray) -> bool:
    """Whether most blocks have power at the probes. It spares most clips a whole spectrum."""
    size, votes = probes.shape[1], 0
    for b in range(_PROBED_BLOCKS):
        block = x[(len(x) - size) * (2 * b + 1) // (2 * _PROBED_BLOCKS) :][:size]
        power, top = f32(0), f32(0)
        for i in range(size):
            power += block[i] * block[i]
        for probe in probes:
            total = f32(0)
            for i in range(size):
                total += probe[i] * block[i]
            top += total * total
        votes += int(top > _SURELY_WIDE * power)
    return 2 * votes >= _PROBED_BLOCKS


def _long_term_spectrum(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """In dB. The upper quartile over frames ignores clicks and the joints between pieces."""
    size = round(_WINDOW * sample_rate)
    frames = np.lib.stride_tricks.sliding_window_view(samples, size)
    frames = frames[:: max(size // 2, len(frames) // _MOST_FRAMES)]
    powers = np.square(np.abs(fft.rfft(frames * _taper(size))))
    return 10 * np.log10(np.sort(powers, axis=0)[3 * len(powers) // 4] + 1e-30)


@lru_cache(maxsize=8)
def _taper(size: int) -> np.ndarray:
    return signal.windows.blackman(size).astype(np.float32)


def find_band(samples: np.ndarray, sample_rate: int) -> Band:
    """The band of mono speech without its pauses. A slope is a voice's own; a cliff is an edge."""
    full = full_band(sample_rate)
    if len(samples) < 2 * _WINDOW * sample_rate or full.high < 4000:
        return full
    if _reaches_the_top(read_only(samples), _probes(sample_rate)):
        return full
    levels = _long_term_spectrum(samples, sample_rate)
    hz = np.arange(len(levels)) / _WINDOW

    def mean(low: float, high: float) -> float:
        return float(levels[(low <= hz) & (hz < high)].mean())

    smooth = uniform_filter1d(levels, 7)[hz <= 0.96 * full.high]
    above = np.maximum.accumulate(smooth[::-1])[::-1]
    reach = round(_CLIFF_HZ * _WINDOW)
    # The median of what lies just below is not raised by a tone.
    below = median_filter(smooth, 2 * reach + 1, origin=reach // 2)
    drops, edges = below[:-reach] - above[reach:], hz[: len(smooth) - reach]
    cliffs = np.flatnonzero((drops > _CLIFF_DB) & (edges > _NARROWEST_HZ) & (edges < WIDE_HZ))
    if not len(cliffs) or mean(500, _NARROWEST_HZ) < levels.max() - 60:  # which no speech does
        return full
    high = hz[cliffs[0] + np.argmax(above[cliffs[0] :] < below[cliffs[0]] - _CLIFF_DB / 2)]
    lacks_bass = (
        levels[(hz >= 70) & (hz < 245)].max()
        < levels[(hz >= 300) & (hz < 700)].max() - _BASS_CUT_DB
    )
    return Band(300.0 * lacks_bass, float(high))
