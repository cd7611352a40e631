"""The Jump Function Kolmogorov (JFK), and the mel-Gabor bands that it is taken of.

The JFK of a distribution with characteristic function f is the Fourier transform of -(log f)''.
Its integral is the variance, and it says which sizes of jump that variance comes from. A Gaussian
has a spike at 0, a Poisson a spike at 1, and the JFK of an independent sum is the sum of the JFKs.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy import fft

from sklspk.features._filterbank import mel_points
from sklspk.kernels import f32, kernel

N_FREQUENCIES = 64
REACH = 32.0  # of the histogram, in standard deviations
N_BINS = 2048
_BIN_CENTRES = (np.arange(N_BINS) / N_BINS * 2 - 1) * REACH
_MASS_WAVES = np.cos(np.outer(_BIN_CENTRES, [0.5, 1]))


@kernel
def histogram(samples: np.ndarray, scale: float) -> np.ndarray:
    """Count ``samples * scale``, each split between the nearest two of N_BINS over ±REACH."""
    counts = np.zeros(N_BINS)
    per_unit = f32(scale * N_BINS / (2 * REACH))
    for sample in samples:
        place = min(max(sample * per_unit + f32(N_BINS // 2), f32(0)), f32(N_BINS - 1.001))
        point = np.uint32(place)
        counts[point] += f32(1) - (place - f32(point))
        counts[point + np.uint32(1)] += place - f32(point)
    return counts


@lru_cache(maxsize=8)
def _moment_kernels(highest: float) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies u, and the matrix from a histogram to f, f' and f'' there."""
    u, x = np.linspace(0, highest, N_FREQUENCIES), _BIN_CENTRES
    waves = np.exp(1j * np.outer(x, u))
    return u, np.hstack([waves * (1j * x[:, None]) ** order for order in range(3)]).view(np.float64)


def jump_density(counts: np.ndarray, x: np.ndarray, *, highest: float, floor: float) -> np.ndarray:
    """The JFK of standardised histograms ``(n, N_BINS)`` at the points x, ``(m,)`` or ``(n, m)``.

    f is only trusted down to ``floor``, and up to the frequency ``highest``. A Hann window closes
    there, so each spike is about ``pi / highest`` wide.
    """
    u, kernels = _moment_kernels(highest)
    f, slope, bend = np.hsplit(
        (counts / counts.sum(axis=1, keepdims=True) @ kernels).view(complex), 3
    )
    trusted = np.logical_and.accumulate(np.abs(f) > floor, axis=1)
    f = np.where(trusted, f, 1)
    curvature = (slope / f) ** 2 - bend / f
    # Past the floor, the curvature is held at its last value: what is left there is Gaussian.
    last = np.take_along_axis(curvature, trusted.sum(axis=1, keepdims=True) - 1, axis=1).real
    curvature = np.where(trusted, curvature, last) * np.cos(np.pi / 2 * u / highest) ** 2
    curvature[:, 0] /= 2
    # The frequencies are evenly spaced, so the transform is a polynomial.
    turns = np.exp(-1j * u[1] * x)
    return polyval(turns, curvature.T[..., None], tensor=False).real * u[1] / np.pi


def jump_mass(counts: np.ndarray) -> np.ndarray:
    """The JFK of standardised histograms, integrated with a weight that is zero at zero.

    ``-2 log f(u) / u²`` is the JFK's integral under the weight ``sinc²(u x / 2)``. Its difference
    between u = 1/2 and u = 1 therefore cancels the spike of any Gaussian noise, exactly.
    """
    f = counts @ _MASS_WAVES / counts.sum(axis=-1, keepdims=True)
    return np.log(np.maximum(f, 0.01)) @ [-8, 2]


def jump_function(
    samples: ArrayLike, x: ArrayLike, *, resolution: float = 0.4, floor: float = 0.05
) -> np.ndarray:
    """The JFK of ``samples`` ``(n,)`` at the jump sizes ``x``, from their characteristic function.

    Parameters
    ----------
    samples, x : array-like
        In the same unit. The result is a density: its integral over x is the samples' variance.
    resolution : float
        The width of a spike, in that unit. Below a tenth of the samples' deviation it is noise.
    floor : float
        The least size at which the characteristic function is trusted.
    """
    values = np.ravel(samples).astype(np.float64)
    if not len(values) or not 0 < (deviation := values.std()) < np.inf:
        raise ValueError("The samples must be finite, and not all equal.")
    counts = histogram((values - values.mean()).astype(np.float32), 1 / deviation)
    highest, points = np.pi * deviation / resolution, np.asarray(x, float) / deviation
    return deviation * jump_density(counts[None], points, highest=highest, floor=floor)[0]


def gabor_bands(
    samples: np.ndarray, sample_rate: int, n_bands: int, *, every: int = 1
) -> Iterator[np.ndarray]:
    """Each band of mono samples, from zero-phase Gaussian filters on mel-spaced centres.

    ``every`` gives only each such sample of a band, for that much less work.
    """
    size = fft.next_fast_len(-(-(len(samples) + sample_rate // 50) // every), real=True)
    spectrum = fft.rfft(samples - samples.mean(), every * size) / f32(every)
    points, step = mel_points(n_bands, 0, sample_rate / 2), sample_rate / size / every
    for low, centre, high in zip(points, points[1:], points[2:], strict=False):
        width = (high - low) / 4 / 1.1774  # half the amplitude where a mel triangle has half
        first = max(1, int((centre - 5 * width) / step))
        part = spectrum[first : min(int((centre + 5 * width) / step), len(spectrum) - 1)]
        hz = np.arange(first, first + len(part), dtype=np.float32) * f32(step)
        gains = np.exp(-0.5 * np.square((hz - f32(centre)) / f32(width)))
        yield fft.irfft(_fold(part * gains, first, size), size)[: -(-len(samples) // every)]


@kernel
def _fold(part: np.ndarray, first: int, size: int) -> np.ndarray:
    """The half spectrum of ``size`` samples that the bins from ``first`` on alias into."""
    folded, at = np.zeros(size // 2 + 1, part.dtype), first % size
    for value in part:
        if 2 * at <= size:
            folded[at] += value
        if 2 * at >= size or at == 0:
            folded[(size - at) % size] += np.conj(value)
        at = at + 1 if at + 1 < size else 0
    return folded
