"""Kaldi's log mel filter bank, with its default settings and no dither."""

from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
from scipy import fftpack

from sklspk.audio import read_only
from sklspk.kernels import f32, kernel

Taper: TypeAlias = Literal["povey", "hamming"]

_PREEMPHASIS = 0.97
_LOWEST_HZ = 20
_FLOOR = np.finfo(np.float32).eps
_BLOCK_FRAMES = 48  # stays in the processor's cache, and is too small for malloc to map afresh


@lru_cache(maxsize=8)
def _taper(name: Taper, width: int) -> np.ndarray:
    return (np.hanning(width) ** 0.85 if name == "povey" else np.hamming(width)).astype(np.float32)


@lru_cache(maxsize=8)
def _filters(n_mels: int, n_fft: int, sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Triangles in mel, over the real and imaginary parts of a spectrum, and where each lies."""
    mels = np.log1p(fftpack.rfftfreq(n_fft, 1 / sample_rate) / 700)
    points, step = np.linspace(np.log1p(_LOWEST_HZ / 700), mels[-1], n_mels + 2, retstep=True)
    weights = np.maximum(0, 1 - np.abs(mels - points[1:-1, None]) / step)
    spans = np.searchsorted(mels, np.column_stack([points[:-2], points[2:]]))
    return weights.astype(np.float32), spans


@kernel
def _cut_frames(samples: np.ndarray, hop: int, taper: np.ndarray, frames: np.ndarray) -> None:
    width = len(taper)
    for t in range(len(frames)):
        x, frame, total = samples[t * hop : t * hop + width], frames[t], f32(0)
        for i in range(width):
            total += x[i]
        offset = total / f32(width) * f32(1 - _PREEMPHASIS)
        frame[0] = (x[0] * f32(1 - _PREEMPHASIS) - offset) * taper[0]
        now, rest, weights = x[1:], frame[1:], taper[1:]
        for i in range(width - 1):
            rest[i] = (now[i] - f32(_PREEMPHASIS) * x[i] - offset) * weights[i]
        frame[width:] = 0


@kernel
def _filter(spectra: np.ndarray, weights: np.ndarray, spans: np.ndarray, out: np.ndarray) -> None:
    """Without BLAS, whose idle threads would spin on the cores that the network needs next."""
    powers = np.ascontiguousarray((spectra * spectra).T)
    energy = np.empty(len(spectra), np.float32)
    for band in range(len(weights)):
        energy[:] = 0
        for part in range(spans[band, 0], spans[band, 1]):
            weight, power = weights[band, part], powers[part]
            for t in range(len(energy)):
                energy[t] += weight * power[t]
        for t in range(len(energy)):
            out[t, band] = energy[t]


def kaldi_fbank(
    samples: np.ndarray, sample_rate: int, *, n_mels: int, taper: Taper, gain: float = 1.0
) -> np.ndarray:
    """``(n_frames, n_mels)`` of ``gain * samples``: whole windows of 25 ms, every 10 ms."""
    width, hop = sample_rate * 25 // 1000, sample_rate // 100
    n_fft = 1 << (width - 1).bit_length()
    weights, spans = _filters(n_mels, n_fft, sample_rate)
    window = _taper(taper, width) * np.float32(gain)
    samples = read_only(np.ascontiguousarray(samples, np.float32))
    energies = np.empty((1 + (len(samples) - width) // hop, n_mels), np.float32)
    buffer = np.empty((_BLOCK_FRAMES, n_fft), np.float32)
    for first in range(0, len(energies), _BLOCK_FRAMES):
        frames = buffer[: len(energies) - first]
        _cut_frames(samples[first * hop :], hop, window, frames)
        _filter(fftpack.rfft(frames, overwrite_x=True), weights, spans, energies[first:])
    return np.log(np.maximum(energies, _FLOOR, out=energies), out=energies)
