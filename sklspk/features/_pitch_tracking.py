"""Pitch from the normalised cross-correlation, and voicing from a few cues.

T counts frames. The pitch states are evenly spaced in log frequency.
"""

from functools import lru_cache

import numpy as np
from scipy import signal
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from sklspk.audio import mean_power, resample
from sklspk.features._filterbank import count_frames
from sklspk.features._viterbi import best_track, peaks_near, smooth_voicing
from sklspk.kernels import f32, kernel

_RATE = 4000
_SPAN = 90  # seconds at a time, which bounds the memory
_WINDOW = 0.03
_SHORT_WINDOW = 0.014
_STATES_AN_OCTAVE = 36
_SINC_REACH = 4
_OCTAVE_BIAS = 0.04
_GLIDE_COST = 0.03  # for a step of one state in 10 ms
_LEAP_COST = 2.0
_SWITCH = 0.2  # the chance of a change of voicing in 10 ms
# The next two hold a value for speech with its bass, and one for speech without.
_BEAT_GAINS = (1.5, 4.0)
# A logistic regression on LibriSpeech, clean, in noise and through GSM, and on unvoiced noise.
# Its frames were model-labelled, by a vote of Praat's two trackers and RAPT on the clean audio.
_VOICING_WEIGHTS = np.array([
    [4.43, 13.3, 2.42, 0.17, -2.62, -0.98, -0.4, 2.51, 0.61, 2.05, -0.29,
     -0.56, 15.42, 7.01, -1.54, 0.54, -3.13, 1.37, 2.25, -0.57, -0.3, -8.28],
    [2.43, 4.7, 1.98, -0.47, 0.05, -1.65, -0.32, 0.32, 1.35, 1.72, -0.46,
     -0.51, 28.7, 3.16, 2.22, -0.64, -1.79, 1.79, 1.87, -0.33, -0.15, -5.42],
])  # fmt: skip


@kernel
def _convolve(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """``np.convolve(x, taps, "same")`` for symmetric taps, on vector lanes. The ends are zero."""
    out = np.zeros_like(x)
    for start in range(0, len(x) - len(taps), 1024):
        block = out[start + len(taps) // 2 :][: min(1024, len(x) - len(taps) - start)]
        for k in range(len(taps)):
            shifted, tap = x[start + k :], taps[k]
            for i in range(len(block)):
                block[i] += tap * shifted[i]
    return out


@kernel
def _correlate(
    x: np.ndarray, centres: np.ndarray, taper: np.ndarray, first_lags: np.ndarray, n_lags: int
) -> np.ndarray:
    """Normalised cross-correlations ``(T, n_lags)`` of windows on either side of each centre.

    x is ``(2, n)``: two signals, whose products are pooled.
    """
    sizes = np.sqrt(_convolve(x[0] * x[0] + x[1] * x[1], taper))
    out, half = np.empty((len(centres), n_lags), np.float32), len(taper) // 2
    for t in range(len(centres)):
        for k in range(n_lags):
            early = centres[t] - (first_lags[t] + k) // 2
            late, total = early + first_lags[t] + k, f32(0)
            a, b, c, d = (
                x[0, early - half :],
                x[0, late - half :],
                x[1, early - half :],
                x[1, late - half :],
            )
            for i in range(len(taper)):
                total += taper[i] * (a[i] * b[i] + c[i] * d[i])
            out[t, k] = total / (sizes[early] * sizes[late] + f32(1e-12))
    return out


@lru_cache(maxsize=8)
def _states(f_min: float, f_max: float) -> tuple[np.ndarray, int, np.ndarray]:
    """The states' Hz, the first whole lag, and the matrix from whole lags to the states'."""
    count = int(np.ceil(_STATES_AN_OCTAVE * np.log2(f_max / f_min))) + 1
    hz = np.geomspace(f_min, f_max, max(count, 3))
    lags = np.arange(max(0, int(_RATE / f_max) - _SINC_REACH), int(_RATE / f_min) + _SINC_REACH + 2)
    gaps = lags[:, None] - _RATE / hz
    weights = np.sinc(gaps) * np.cos(np.pi / 2 * np.minimum(abs(gaps) / (_SINC_REACH + 1), 1)) ** 2
    return hz, int(lags[0]), (weights / weights.sum(axis=0)).astype(np.float32)


@lru_cache(maxsize=16)
def _band(n_taps: int, low: float, high: float) -> np.ndarray:
    def below(hz: float) -> np.ndarray:
        return signal.firwin(n_taps, hz, fs=_RATE) if hz else np.zeros(n_taps)

    return (below(high) - below(low)).astype(np.float32)


@lru_cache(maxsize=2)
def _taper(seconds: float) -> np.ndarray:
    """Its length is a multiple of eight, which leaves vector lanes no remainder."""
    return np.hanning(8 * round(seconds * _RATE / 8) + 2)[1:-1].astype(np.float32)


def _levels(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return 10 * np.log10(_convolve(x * x, _taper(_SHORT_WINDOW))[centres] + 1e-8)


def pitch_and_cues(
    samples: np.ndarray, sample_rate: int, *, f_min: float, f_max: float, hop: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each frame's best F0 in Hz, ``(T, n_cues)`` of evidence for voicing, and 1 if bass is cut."""
    hz, first_lag, to_states = _states(f_min, f_max)
    margin = round(_WINDOW * _RATE) + first_lag + len(to_states) + 129
    wide = resample(samples, sample_rate, _RATE)
    wide = wide - wide.mean()
    wide = np.pad(wide / f32(mean_power(wide) ** 0.5 + 1e-30), margin)
    low = _convolve(wide, _band(129, min(50, f_min), max(1100, 1.5 * f_max)))
    # The upper harmonics beat at F0, which a telephone's missing fundamental no longer shows.
    beats = _convolve(
        np.abs(_convolve(wide, _band(25, 300, 1900))), _band(97, f_min, max(600, f_max))
    )
    no_bass = int(mean_power(_convolve(low, _band(65, 0, 250))) < 0.012 * mean_power(low))
    x = np.array([low, f32(_BEAT_GAINS[no_bass]) * beats])
    frames = np.arange(count_frames(len(samples), sample_rate, hop))
    centres = margin + np.rint(frames * hop * _RATE).astype(np.int64)
    lags = np.full(len(frames), first_lag)
    correlations = _correlate(x, centres, _taper(_WINDOW), lags, len(to_states)) @ to_states

    levels = _levels(low, centres)
    below_loud = np.maximum(levels - maximum_filter1d(levels, round(6 / hop)), -50)
    floor = minimum_filter1d(uniform_filter1d(levels, max(1, round(0.1 / hop))), round(3 / hop))
    weights = (np.clip(below_loud / 20 + 2, 0.05, 1) * hop / 0.01).astype(np.float32)
    bias = (_OCTAVE_BIAS * np.log2(hz / hz[0])).astype(np.float32)
    track = best_track(correlations, bias, weights, f32(_GLIDE_COST * 0.01 / hop), f32(_LEAP_COST))
    places, heights = peaks_near(correlations, track)
    f0 = hz[0] * (hz[1] / hz[0]) ** places

    lags = np.rint(_RATE / f0).astype(np.int64) - 1
    before, after = (np.clip(frames + step * round(0.01 / hop), 0, frames[-1]) for step in (-1, 1))
    cues = [
        *(heights[at] for at in (before, frames, after)),
        *(below_loud[at] / 20 for at in (before, frames, after)),
        _correlate(x, centres, _taper(_SHORT_WINDOW), lags, 3).max(axis=1),
        np.minimum(below_loud + 20, 0) / 20,
        np.clip(levels - floor, 0, 10) / 10,
        np.clip(floor - levels + below_loud + 35, 0, 30) / 20,  # noise, which lowers every peak
        (levels - maximum_filter1d(levels, 2 * round(0.03 / hop) + 1)).clip(-20) / 10,
        np.abs(np.log(f0[after] / f0[before])).clip(0, 0.2) / 0.2,
        np.minimum(maximum_filter1d(heights, round(1 / hop)) - 0.75, 0),  # whispers and noise
        heights * below_loud / 20,
        np.square(heights),
        np.clip(_levels(beats, centres) - levels, -30, 0) / 10,
        np.clip(_levels(wide, centres) - levels, 0, 10) / 10,
        *(np.minimum(below_loud[at] + 20, 0) / 20 for at in (before, after)),
        *(
            _correlate(x, centres + shift, _taper(_SHORT_WINDOW), lags, 3).max(axis=1)
            for shift in (-24, 24)
        ),
        np.ones(len(f0)),
    ]
    return f0, np.array(cues).T, no_bass


def track_pitch(
    samples: np.ndarray, sample_rate: int, *, f_min: float, f_max: float, hop: float
) -> np.ndarray:
    """``(n_frames, 2)``: F0 in Hz, 0 where unvoiced, and the probability of voicing."""
    if len(samples) < _WINDOW * sample_rate:
        raise ValueError(f"the clip is too short: pitch needs {_WINDOW} s. Remove the row.")
    n_frames, step = count_frames(len(samples), sample_rate, hop), hop * sample_rate
    out, span, overlap = np.empty((n_frames, 2), np.float32), round(_SPAN / hop), round(4 / hop)
    for start in range(0, n_frames, span):
        first = max(0, start - overlap)
        piece = samples[int(first * step) : int((start + span + overlap) * step)]
        f0, cues, no_bass = pitch_and_cues(piece, sample_rate, f_min=f_min, f_max=f_max, hop=hop)
        voicing = smooth_voicing(cues @ _VOICING_WEIGHTS[no_bass], min(0.5, _SWITCH * hop / 0.01))
        rows = out[start : start + span]
        rows[:] = np.column_stack([f0 * (voicing > 0.5), voicing])[start - first :][: len(rows)]
    return out
