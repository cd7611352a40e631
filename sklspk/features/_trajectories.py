"""Operations along time on frames shaped ``(n_frames, n_features)``."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from sklspk.kernels import f32, kernel
from sklspk.utils import check_count

_SMALLEST_VARIANCE = 1e-8


def with_deltas(static: np.ndarray, order: int, reach: int) -> np.ndarray:
    """Append regression slopes over ``±reach`` frames, ``order`` times; end frames repeat.

    ``static`` is shaped ``(n_frames, n_features)``, and the result is float32.
    """
    check_count("order", order, 0)
    check_count("reach", reach)
    if np.ndim(static) != 2 or not np.size(static):
        raise ValueError(f"static must be (n_frames, n_features), not {np.shape(static)}.")
    return append_deltas(np.ascontiguousarray(static, np.float32), order, reach)


@kernel
def append_deltas(static: np.ndarray, order: int, reach: int) -> np.ndarray:
    n_frames, width = static.shape
    out = np.empty((n_frames, (order + 1) * width), np.float32)
    scale = 3 / (reach * (reach + 1) * (2 * reach + 1))
    padded = np.empty((n_frames + 2 * reach) * width, np.float32)
    current = static.reshape(-1).copy()
    for level in range(order + 1):
        if level:
            middle = padded[reach * width :]
            for i in range(len(current)):
                middle[i] = current[i]
                current[i] = 0
            for i in range(reach * width):
                padded[i] = middle[i % width]
                middle[len(current) + i] = middle[len(current) - width + i % width]
            for lag in range(1, reach + 1):
                later, earlier = padded[(reach + lag) * width :], padded[(reach - lag) * width :]
                for i in range(len(current)):
                    current[i] += f32(lag * scale) * (later[i] - earlier[i])
        for t in range(n_frames):
            source, target = current[t * width :], out[t, level * width :]
            for j in range(width):
                target[j] = source[j]
    return out


def standardize(frames: np.ndarray, counted: np.ndarray, *, variance: bool) -> np.ndarray:
    """Remove, in place, the mean and perhaps the variance of the ``counted`` frames."""
    weights = (counted / counted.sum()).astype(np.float32)
    frames -= weights @ frames
    if variance:
        frames /= np.sqrt(weights @ np.square(frames) + f32(_SMALLEST_VARIANCE))
    return frames


def subtract_sliding_mean(frames: np.ndarray, width: int) -> np.ndarray:
    """Remove the mean of ``width`` frames around each; near the ends the window stays inside."""
    width = min(width, len(frames))
    centres = np.clip(np.arange(len(frames)), width // 2, len(frames) - (width + 1) // 2)
    frames -= uniform_filter1d(frames, width, axis=0)[centres]
    return frames
