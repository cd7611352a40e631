"""The decay of a response's energy, and whether enough of it is there to give a T60."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

DB = 10 / np.log(10)
_AMPLE_DB = 35.0
_LEAST_DB = 17.0
_EARLY_SECONDS = 0.15  # single reflections, which can pass for a decay or for a floor
_TOO_SHORT = (
    "The response is too short, or does not decay: it has no measurable T60. Record or keep more "
    "of its tail, at least until it has fallen by 35 dB or reached the noise."
)


class _Decay(NamedTuple):
    """An exponential over a floor, in natural logs of the energy, and in blocks of samples."""

    height: float
    slope: float
    floor: float

    @property
    def meets_floor(self) -> float:
        return (self.height - self.floor) / self.slope


def schroeder_curve(energy: np.ndarray, beyond: float = 0.0) -> np.ndarray:
    """The energy still to come, in dB below the total; ``beyond`` comes after the last sample."""
    remaining = np.maximum(np.cumsum(energy[::-1])[::-1] + beyond, 1e-300)
    return DB * np.log(remaining / remaining[0])


def decay_time(curve: np.ndarray, sample_rate: int, decay_db: float) -> float:
    """T60 from the least-squares line through a Schroeder curve, from -5 dB down ``decay_db``."""
    first, last = (int(np.argmax(np.append(curve, -np.inf) < -db)) for db in (5, 5 + decay_db))
    levels = curve[max(0, min(first, last - 2)) : max(last, 2)]
    times = np.arange(len(levels)) - (len(levels) - 1) / 2
    return 60 / sample_rate * float(times @ times) / max(-float(times @ levels), 1e-12)


def _fit(times: np.ndarray, levels: np.ndarray) -> _Decay:
    low = np.median(levels[-max(3, len(levels) // 10) :])
    if len(times) < 8 or DB * (levels[0] - low) < 8:
        raise ValueError(_TOO_SHORT)
    slope = (levels[0] - low) / 2 / max(1, np.argmax(levels < (levels[0] + low) / 2))

    def misfit(guess: np.ndarray) -> np.ndarray:
        return np.logaddexp(guess[0] - np.exp(guess[1]) * times, guess[2]) - levels

    start = [levels[0] + slope * times[0], np.log(slope), low - 1]
    height, log_slope, floor = least_squares(misfit, start, loss="soft_l1").x
    return _Decay(height, np.exp(log_slope), floor)


def _line(times: np.ndarray, levels: np.ndarray) -> _Decay:
    rise, height = np.polyfit(times, levels, 1)
    return _Decay(height, -rise, -np.inf)


def _fall_db(decay: _Decay, times: np.ndarray) -> float:
    return float(DB * decay.slope * (min(decay.meets_floor, times[-1]) - times[0]))


def _ends_in_floor(decay: _Decay, times: np.ndarray, levels: np.ndarray) -> bool:
    """Whether the floor is long and level. The fit would take a cut, slow decay for one too."""
    after = times > 1.3 * decay.meets_floor
    return (
        _fall_db(decay, times) >= _LEAST_DB
        and decay.meets_floor >= times[0] + 2
        and after.sum() >= max(8, len(times) / 4)
        and _line(times[after], levels[after]).slope < 0.07 * decay.slope
    )


def _time(energy: np.ndarray, decay: _Decay, size: int, sample_rate: int, decay_db: float) -> float:
    """With the floor taken off, and the decay's missing end added."""
    slope = decay.slope / size
    end = int(np.clip(decay.meets_floor * size, 8 * size, len(energy)))
    beyond = float(np.exp(decay.height - slope * (end - size / 2)) / slope)
    curve = schroeder_curve(energy[:end] - np.exp(decay.floor), beyond)
    return decay_time(curve, sample_rate, min(decay_db, max(5, -curve[-1] - 10)))


def reverberation_time(
    response: np.ndarray, sample_rate: int, decay_db: float, *, strict: bool = False
) -> float:
    """The T60 of ``(n, n_channels)`` samples that start at the direct sound.

    ``strict`` accepts nothing less than an ample decay.
    """
    if len(response) < 8:
        raise ValueError(_TOO_SHORT)
    energy = np.square(response).sum(axis=1)
    size = max(1, min(sample_rate // 100, len(energy) // 30))
    blocks = energy[: len(energy) // size * size].reshape(-1, size).mean(axis=1)
    times = np.arange(len(blocks))[min(blocks.argmax() + 1, len(blocks) - 1) :]
    levels = np.log(blocks[times] + 1e-12 * blocks.max())
    decay = _fit(times, levels)
    is_long = not strict and len(energy) >= _EARLY_SECONDS * sample_rate
    if _fall_db(decay, times) >= _AMPLE_DB or (is_long and _ends_in_floor(decay, times, levels)):
        return _time(energy, decay, size, sample_rate, decay_db)
    # Early sound dies faster than the room's, so a cut decay counts only if its late part agrees.
    line, late = (_line(times[first:], levels[first:]) for first in (0, len(times) // 3))
    if is_long and DB * min(line.slope, late.slope) * len(blocks) >= _LEAST_DB:
        time = _time(energy, line, size, sample_rate, decay_db)
        if abs(np.log(time * DB * late.slope * sample_rate / size / 60)) < 0.15:
            return time
    raise ValueError(_TOO_SHORT)
