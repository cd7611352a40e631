"""The image sources of a box, rendered with fractional delays.

Walls are ordered x = 0, x = length, y = 0, y = width, floor, ceiling.
"""

from functools import cache

import numpy as np

from sklspk.kernels import kernel

SPEED_OF_SOUND = 343.0
# Each image is split between two points of a finer grid, and one filter then serves them all.
_FINER = 16
_HALF_TAPS = 40


def _axis_images(
    size: float, source: float, microphone: float, walls: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: the images' squared offsets, rising, and their walls' products."""
    cells = np.arange(-int(reach / size) - 2, int(reach / size) + 3)
    positions = cells * size + np.where(cells % 2, size - source, source)
    gains = walls[0] ** np.abs(cells // 2) * walls[1] ** np.abs((cells + 1) // 2)
    order = np.argsort(squares := (positions - microphone) ** 2)
    return squares[order], gains[order]


@kernel
def _add_images(axes: tuple[np.ndarray, ...], reach: float, steps: float, grid: np.ndarray) -> None:
    """``steps`` is the grid's points in a metre."""
    x, x_gains, y, y_gains, z, z_gains = axes
    for i in range(len(x)):
        for j in range(np.searchsorted(y, reach**2 - x[i])):
            flat, gain = x[i] + y[j], x_gains[i] * y_gains[j] / (4 * np.pi)
            for k in range(np.searchsorted(z, reach**2 - flat)):
                distance = np.sqrt(flat + z[k])
                amplitude, point = gain * z_gains[k] / distance, np.uintp(distance * steps)
                later = amplitude * (distance * steps - point)
                grid[point] += amplitude - later
                grid[point + np.uintp(1)] += later


@cache
def _delay_filters() -> np.ndarray:
    """``(_FINER, 2 _HALF_TAPS + 1)``: a windowed sinc for each fraction of a sample."""
    lags = np.arange(-_HALF_TAPS, _HALF_TAPS + 1) - np.arange(_FINER)[:, None] / _FINER
    return np.sinc(lags) * np.cos(np.pi * lags / (2 * _HALF_TAPS + 2)) ** 2


@kernel
def _decimate(grid: np.ndarray, filters: np.ndarray) -> np.ndarray:
    out = np.zeros(len(grid) + 2 * _HALF_TAPS)
    for sample in range(len(grid)):
        target = out[sample:]
        for fraction in range(_FINER):
            amplitude = grid[sample, fraction]
            if amplitude != 0:
                for tap in range(2 * _HALF_TAPS + 1):
                    target[tap] += amplitude * filters[fraction, tap]
    return out[_HALF_TAPS:]


def image_response(
    room: np.ndarray,
    source: np.ndarray,
    microphone: np.ndarray,
    walls: np.ndarray,
    n_samples: int,
    sample_rate: int,
) -> np.ndarray:
    """Every image that arrives within ``n_samples``, each with amplitude 1 / (4 pi distance)."""
    reach = n_samples / sample_rate * SPEED_OF_SOUND
    axes = zip(room, source, microphone, walls.reshape(3, 2), strict=True)
    images = tuple(array for axis in axes for array in _axis_images(*axis, reach))
    grid = np.zeros((n_samples + 1, _FINER))
    _add_images(images, reach, _FINER * sample_rate / SPEED_OF_SOUND, grid.reshape(-1))
    return _decimate(grid, _delay_filters())[:n_samples]


@cache
def _directions() -> np.ndarray:
    """Points spread evenly over one octant of the sphere."""
    height, turn = np.meshgrid((np.arange(16) + 0.5) / 16, (np.arange(16) + 0.5) / 32 * np.pi)
    ring = np.sqrt(1 - height**2)
    return np.array([ring * np.cos(turn), ring * np.sin(turn), height]).reshape(3, -1)


def decay_rates(room: np.ndarray, walls: np.ndarray) -> np.ndarray:
    """How fast the images' energy falls, in nepers a second, in each of many directions."""
    losses = -np.log(np.maximum(walls.reshape(3, 2).prod(axis=1), 1e-12))
    return SPEED_OF_SOUND * losses / room @ _directions()


def walls_for(room: np.ndarray, rt60: float) -> np.ndarray:
    """Coefficients whose decay starts at this T60.

    The walls that are farthest apart absorb most, which evens out the directions' rates. With equal
    walls, sound lingers along the longest axis, and the decay has no single T60.
    """
    return np.repeat(np.exp(-np.log(1e6) / rt60 * room / (3 * SPEED_OF_SOUND)), 2)
