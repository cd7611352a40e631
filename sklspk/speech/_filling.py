"""Fills in the frequencies that a narrow channel has removed, with those of typical speech.

A model that was trained on the whole band takes an empty one for a very odd voice. The missing
bands' levels are predicted, frame by frame, from the others: ``scripts/fit_band_model.py`` fits the
means and covariances behind that. The treble is then noise, and the bass is the rectified signal,
which has the voice's own fundamental.
"""

from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy import fft, signal
from scipy.ndimage import uniform_filter1d

from sklspk.speech._band import Band, within_band

N_BANDS = 40
_WINDOW = 0.032
_OVERLAP = 2
_CHUNK_FRAMES = 1024
_FLOOR = 1e-8
_CENTRES = 700 * np.expm1(np.linspace(np.log1p(60 / 700), np.log1p(7800 / 700), N_BANDS))


class _Transform(NamedTuple):
    taper: np.ndarray
    hz: np.ndarray  # (n_bins,)
    spread: np.ndarray  # (N_BANDS, n_bins): from the bands to the bins between them
    pool: np.ndarray  # (n_bins, N_BANDS): from the bins to the bands' means
    hiss: np.ndarray  # (_CHUNK_FRAMES + 1, n_bins) of unit power


@lru_cache(maxsize=4)
def _transform(sample_rate: int) -> _Transform:
    size = 2 * round(_WINDOW * sample_rate / 2)
    hz = fft.rfftfreq(size, 1 / sample_rate)
    spread = np.array([np.interp(hz, _CENTRES, one) for one in np.eye(N_BANDS)], np.float32)
    spread[:, (hz < 40) | (hz > 8000)] = 0
    taper = np.sqrt(signal.windows.hann(size, sym=False)).astype(np.float32)
    noise = np.random.default_rng(0).standard_normal(size // 2 * (_CHUNK_FRAMES + 2), np.float32)
    hiss = _spectra(noise, taper) / np.float32(np.sqrt(size / 2))
    return _Transform(taper, hz, spread, spread.T / (spread.sum(axis=1) + np.float32(1e-9)), hiss)


def _spectra(samples: np.ndarray, taper: np.ndarray) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(taper))
    return fft.rfft(frames[:: len(taper) // _OVERLAP] * taper)


def _powers(samples: np.ndarray, transform: _Transform) -> np.ndarray:
    spectra = _spectra(samples, transform.taper)
    return np.square(spectra.real) + np.square(spectra.imag)


def _logs(powers: np.ndarray) -> np.ndarray:
    return np.log(powers + np.float32(_FLOOR * powers.mean() + 1e-30))


def spectrogram(samples: np.ndarray, sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's powers ``(n_frames, n_bins)``, and the log powers of its ``N_BANDS`` bands."""
    transform = _transform(sample_rate)
    powers = _powers(samples, transform)
    return powers, _logs(powers @ transform.pool)


@lru_cache(maxsize=64)
def _regression(first: int, stop: int) -> tuple[np.ndarray, ...]:
    """The mean level, and the maps from known bands to all: for a clip's mean, and for a frame."""
    with (files(__package__) / "band_model.npz").open("rb") as file, np.load(file) as model:
        mean, between, within = model["mean"], model["between"], model["within"]
    any_gain, known = 1e4, slice(first, stop)
    maps = (np.linalg.solve(c[known, known], c[known]) for c in (between + any_gain, within))
    return tuple(array.astype(np.float32) for array in (mean, *maps))


def _missing_part(chunk: np.ndarray, transform: _Transform, first: int, stop: int) -> np.ndarray:
    """The spectra to add, which bring each missing band up to its predicted level."""
    known = slice(first, stop)
    mean, between, within = _regression(first, stop)
    powers = _powers(chunk, transform) @ transform.pool
    levels = _logs(powers[:, known])
    usual = levels.mean(axis=0)
    predicted = np.exp(mean + (usual - mean[known]) @ between + (levels - usual) @ within)
    lacking = np.maximum(predicted - powers, 0)
    lacking[:, known] = 0
    added = transform.hiss[: len(powers)] * np.sqrt(lacking[:, stop:] @ transform.spread[stop:])
    if first:
        bass = slice(int(np.searchsorted(transform.hz, _CENTRES[first])))
        rectified = np.abs(chunk)
        rectified -= uniform_filter1d(rectified, len(transform.taper) // 2)
        source = _spectra(rectified, transform.taper)[:, bass]
        own = np.square(np.abs(source)) @ transform.pool[bass, :first]
        gains = lacking[:, :first].sum(axis=1) / (own.sum(axis=1) + np.float32(1e-30))
        added[:, bass] += source * np.sqrt(
            gains[:, None] * transform.spread[:first, bass].sum(axis=0)
        )
    return added


def fill_band(samples: np.ndarray, sample_rate: int, band: Band) -> np.ndarray:
    """Mono speech with what lies outside ``band`` filled in. Writable samples are overwritten."""
    transform = _transform(sample_rate)
    hop, out = (
        len(transform.taper) // _OVERLAP,
        samples if samples.flags.writeable else samples.copy(),
    )
    first, last = np.flatnonzero(within_band(_CENTRES, band, sample_rate))[[0, -1]].tolist()
    for part in np.array_split(out, -(-len(out) // (hop * (_CHUNK_FRAMES - 1)))):
        chunk = np.pad(part, (hop, hop + -len(part) % hop), "reflect")
        frames = (
            fft.irfft(_missing_part(chunk, transform, first, last + 1), 2 * hop) * transform.taper
        )
        part += (frames[1:, :hop] + frames[:-1, hop:]).reshape(-1)[: len(part)]
    return out
