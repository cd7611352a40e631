"""Energy-based voice activity."""

import numpy as np

BLOCK_SECONDS = 0.02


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


def is_active(powers: np.ndarray, *, range_db: float = 30.0) -> np.ndarray:
    """Mark the powers that lie within ``range_db`` of the loud ones.

    Loud is the 95th percentile of what is not digital silence, so that neither a click nor
    padding moves it.
    """
    sounding = powers[powers > 1e-8 * powers.max()]
    rank = int(0.95 * len(sounding))
    return powers >= np.partition(sounding, rank)[rank] * 10 ** (-range_db / 10)


def is_speech(powers: np.ndarray, *, range_db: float = 30.0) -> np.ndarray:
    """Mark the active powers that also stand 3 dB above a steady noise floor, if there is one."""
    active = is_active(powers, range_db=range_db)
    sounding = powers[powers > 1e-8 * powers.max()]
    floor, loud = np.quantile(sounding, [0.1, 0.95])
    return active & (powers > 2 * floor) if loud > 4 * floor else active
