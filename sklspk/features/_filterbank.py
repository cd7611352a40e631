"""From samples to log mel energies: the front end of every spectral featurizer."""

import threading
from functools import lru_cache

import numpy as np
from scipy import fft, fftpack

from sklspk._utils.jit import f32, kernel

TAPERS = {"hamming": np.hamming, "hann": np.hanning}
_BLOCK_FRAMES = 512  # keeps a block's spectra in the processor's cache
_FLOOR = 1e-10  # relative to the clip's mean energy, so that gain moves nothing
_thread = threading.local()


def hz_to_mel(hz: np.ndarray | float) -> np.ndarray:
    return 2595 * np.log10(1 + np.asarray(hz) / 700)


def mel_points(n_filters: int, f_min: float, f_max: float) -> np.ndarray:
    """``n_filters + 2`` frequencies in Hz, evenly spaced in mel: the centres and both edges."""
    return 700 * (10 ** (np.linspace(hz_to_mel(f_min), hz_to_mel(f_max), n_filters + 2) / 2595) - 1)


def count_frames(n_samples: int, sample_rate: int, hop: float) -> int:
    """Frame i is centred on ``i * hop`` seconds, up to the end of the clip."""
    return int(n_samples / (hop * sample_rate) + 1e-9) + 1


@lru_cache(maxsize=32)
def mel_filters(
    sample_rate: int, n_fft: int, n_filters: int, f_min: float, f_max: float | None
) -> np.ndarray:
    """Triangles of unit height, ``(n_fft, n_filters)``: a row for each real or imaginary part."""
    top = sample_rate / 2 if f_max is None else f_max
    if not f_min < top <= sample_rate / 2:
        raise ValueError(
            f"f_min and f_max must lie below {sample_rate / 2:g} Hz, half of the sample rate."
        )
    points = mel_points(n_filters, f_min, top)
    bins = fftpack.rfftfreq(n_fft, 1 / sample_rate)[:, None]
    rising = (bins - points[:-2]) / (points[1:-1] - points[:-2])
    falling = (points[2:] - bins) / (points[2:] - points[1:-1])
    filters = np.maximum(0, np.minimum(rising, falling)).astype(np.float32)
    if not filters.any(axis=0).all():
        raise ValueError(f"{n_filters} filters are too narrow. Use fewer, or a longer window.")
    return filters


@lru_cache(maxsize=32)
def _taper(name: str, length: int) -> np.ndarray:
    return TAPERS[name](length + 1)[:-1].astype(np.float32)


@kernel
def _cut_frames(
    samples: np.ndarray,
    first: int,
    hop: float,
    taper: np.ndarray,
    preemphasis: float,
    frames: np.ndarray,
    energies: np.ndarray,
) -> None:
    """Fill ``frames`` and their variances. The clip is mirrored at its ends."""
    width, last = len(taper), len(samples) - 1
    mirrored = np.empty(width + 1, np.float32)
    for t in range(len(frames)):
        start = int((first + t) * hop + 0.5) - width // 2 - 1
        if start >= 0 and start + width <= last:
            x = samples[start : start + width + 1]
        else:
            for i in range(width + 1):
                mirrored[i] = samples[last - abs(last - abs(start + i))]
            x = mirrored
        now, frame = x[1:], frames[t]
        total = f32(0)
        for i in range(width):
            total += now[i]
        mean = total / f32(width)
        offset, energy = mean * f32(1 - preemphasis), f32(0)
        for i in range(width):
            energy += (now[i] - mean) * (now[i] - mean)
            frame[i] = (now[i] - f32(preemphasis) * x[i] - offset) * taper[i]
        frame[width:] = 0
        energies[t] = energy / width


def _scratch(size: int) -> np.ndarray:
    """This thread's work space. Fresh memory for each clip costs more than its FFT."""
    if len(getattr(_thread, "scratch", ())) < size:
        _thread.scratch = np.empty(size, np.float32)
    return _thread.scratch[:size]


def floored_log(energies: np.ndarray) -> np.ndarray:
    """The natural log, in place, floored 100 dB below the mean."""
    energies += f32(max(_FLOOR * float(energies.sum()) / energies.size, 1e-35))
    return np.log(energies, out=energies)


def mel_energies(
    samples: np.ndarray,
    sample_rate: int,
    *,
    n_filters: int,
    window: float,
    hop: float,
    taper: str,
    preemphasis: float,
    f_min: float,
    f_max: float | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Mel energies ``(n_frames, n_filters)``, and each frame's power before any filtering.

    Each frame loses its mean, is pre-emphasised and tapered. Times are in seconds.
    """
    width = round(window * sample_rate)
    if len(samples) < width:
        raise ValueError(
            f"the clip is too short: {len(samples) / sample_rate:.4f} s, less than one window of "
            f"{window:g} s. Remove the row."
        )
    n_fft = fft.next_fast_len(width, real=True)
    filters = mel_filters(sample_rate, n_fft, n_filters, f_min, f_max)
    n_frames = count_frames(len(samples), sample_rate, hop)
    mel = np.empty((n_frames, n_filters), np.float32)
    powers = np.empty(n_frames, np.float32)
    buffer = _scratch(_BLOCK_FRAMES * n_fft).reshape(-1, n_fft)
    samples = samples.view()
    samples.flags.writeable = False  # numba would compile once more for a writable array
    for first in range(0, n_frames, _BLOCK_FRAMES):
        frames = buffer[: n_frames - first]
        _cut_frames(
            samples,
            first,
            hop * sample_rate,
            _taper(taper, width),
            float(preemphasis),
            frames,
            powers[first:],
        )
        # Unlike scipy.fft, this transform works in place.
        spectra = fftpack.rfft(frames, overwrite_x=True)
        np.matmul(np.square(spectra, out=spectra), filters, out=mel[first:][: len(frames)])
    return mel, powers
