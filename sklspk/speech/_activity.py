"""Energy-based voice activity."""

import numpy as np

from sklspk.kernels import kernel

BLOCK_SECONDS = 0.02
_SILENT_SHARE = 1e-8
_CLICK_BLOCKS = 8


def block_size(sample_rate: int) -> int:
    return round(BLOCK_SECONDS * sample_rate)


def block_powers(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Mean power over all channels in each 20 ms; the last block may be shorter."""
    size = block_size(sample_rate) * (samples.size // len(samples))
    flat = samples.reshape(-1)
    n_whole = len(flat) // size
    blocks, rest = flat[: n_whole * size].reshape(n_whole, size), flat[n_whole * size :]
    powers = np.einsum("ij,ij->i", blocks, blocks).astype(np.float64) / size
    return np.append(powers, rest @ rest / len(rest)) if len(rest) else powers


@kernel
def _count_silent(rising: np.ndarray) -> int:
    count = 0
    while count < len(rising) and rising[count] <= _SILENT_SHARE * rising[-1]:
        count += 1
    return count


@kernel
def loud_level(rising: np.ndarray) -> float:
    """The power of loud speech, from sorted powers: half of all energy lies in louder blocks.

    No amount of faint padding moves that. The highest few are capped, so a click does not either.
    """
    n_sounding = len(rising) - _count_silent(rising)
    cap, total = rising[-1 - min(_CLICK_BLOCKS, n_sounding // 4)], 0.0
    for power in rising:
        total += min(power, cap)
    half = total / 2
    for power in rising:
        total -= min(power, cap)
        if total <= half:
            return min(power, cap)
    return cap


def is_active(powers: np.ndarray, *, range_db: float = 30.0) -> np.ndarray:
    """Mark the powers that lie within ``range_db`` of the loud ones.

    Loud is the 95th percentile of what is not digital silence, unless long pauses pull that down.
    """
    return powers >= _loud_percentile(np.sort(powers)) * 10 ** (-range_db / 10)


@kernel
def _loud_percentile(rising: np.ndarray) -> float:
    first = _count_silent(rising)
    at = min(first + int(0.95 * (len(rising) - first)), len(rising) - 1)
    return max(rising[at], loud_level(rising) / 2)


def is_speech(powers: np.ndarray, *, range_db: float = 30.0) -> np.ndarray:
    """Mark the active powers that also stand 3 dB above a steady noise floor, if there is one."""
    active, rising = is_active(powers, range_db=range_db), np.sort(powers)
    floor = np.quantile(rising[rising >= _SILENT_SHARE * rising[-1]], 0.1)
    return active & (powers > 2 * floor) if _loud_percentile(rising) > 4 * floor else active
