"""Reverberation time and direct-to-reverberant ratio of an impulse response."""

import os
import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from sklspk.acoustics._bands import OCTAVES, THIRDS, band_pass
from sklspk.audio import Audio, Recording, by_channel, read_usable
from sklspk.utils import check_choice, check_number, located

_DB = 10 / np.log(10)


def direct_arrival(response: np.ndarray) -> int:
    """The sample of the direct sound: the first peak that reaches half of the highest.

    The highest itself may be a reflection. Of several channels, it is the earliest.
    """
    envelope = np.abs(by_channel(response)).max(axis=1)
    arrival = int(np.argmax(envelope >= envelope.max() / 2))
    while arrival + 1 < len(envelope) and envelope[arrival + 1] > envelope[arrival]:
        arrival += 1
    return arrival


def _read_response(rir: Recording | ArrayLike, sample_rate: int | None) -> tuple[np.ndarray, int]:
    if isinstance(rir, str | os.PathLike):
        rir = Audio.from_file(rir)
    elif not isinstance(rir, Audio):
        if sample_rate is None:
            raise ValueError("A rate is never guessed: pass sample_rate, or an Audio or a path.")
        rir = Audio(rir, sample_rate)
    with located(rir):
        samples, rate = read_usable(rir)
    return by_channel(samples).astype(np.float64), rate


def schroeder_curve(energy: np.ndarray, beyond: float = 0.0) -> np.ndarray:
    """The energy still to come, in dB below the total; ``beyond`` comes after the last sample."""
    remaining = np.maximum(np.cumsum(energy[::-1])[::-1] + beyond, 1e-300)
    return _DB * np.log(remaining / remaining[0])


def decay_time(curve: np.ndarray, sample_rate: int, decay_db: float) -> float:
    """T60 from the least-squares line through a Schroeder curve, from -5 dB down ``decay_db``."""
    first, last = (int(np.argmax(np.append(curve, -np.inf) < -db)) for db in (5, 5 + decay_db))
    levels = curve[max(0, min(first, last - 2)) : max(last, 2)]
    times = np.arange(len(levels)) - (len(levels) - 1) / 2
    return 60 / sample_rate * float(times @ times) / max(-float(times @ levels), 1e-12)


def _without_floor(energy: np.ndarray, sample_rate: int) -> tuple[np.ndarray, float]:
    """The energy up to where the decay meets the noise, less the noise; and the decay's rest."""
    size = max(1, min(sample_rate // 100, len(energy) // 30))
    blocks = energy[: len(energy) // size * size].reshape(-1, size).mean(axis=1)
    times = np.arange(len(blocks))[min(blocks.argmax() + 1, len(blocks) - 1) :]
    levels = np.log(blocks[times] + 1e-12 * blocks.max())
    low = np.median(levels[-max(3, len(levels) // 10) :])
    if len(times) < 8 or _DB * (levels[0] - low) < 8:
        raise ValueError("The response is too short, or does not decay: it has no measurable T60.")
    slope = (levels[0] - low) / 2 / max(1, np.argmax(levels < (levels[0] + low) / 2))

    def misfit(guess: np.ndarray) -> np.ndarray:
        return np.logaddexp(guess[0] - np.exp(guess[1]) * times, guess[2]) - levels

    start = [levels[0] + slope * times[0], np.log(slope), low - 1]
    height, log_slope, floor = least_squares(misfit, start, loss="soft_l1").x
    slope = np.exp(log_slope) / size
    end = int(np.clip((height - floor) / slope, 8 * size, len(energy)))
    return energy[:end] - np.exp(floor), float(np.exp(height - slope * (end - size / 2)) / slope)


def _measure(response: np.ndarray, sample_rate: int, decay_db: float) -> float:
    curve = schroeder_curve(*_without_floor(np.square(response).sum(axis=1), sample_rate))
    return decay_time(curve, sample_rate, min(decay_db, max(5, -curve[-1] - 10)))


def measure_rt60(
    rir: Recording | ArrayLike,
    sample_rate: int | None = None,
    *,
    bands: Literal["octave", "third"] | None = None,
    decay_db: float = 30.0,
) -> Any:
    """The reverberation time in seconds, by Schroeder's backward integration.

    A decay over a noise floor is fitted first. The floor is taken off, and the decay's missing end
    is added, so that neither noise nor a cut tail bends the curve. Channels are pooled.

    Parameters
    ----------
    rir : Audio, path, or array with ``sample_rate``
    sample_rate : int, optional
    bands : {None, "octave", "third"}
        With bands, the result is a dict by centre frequency, from 125 Hz to 4 kHz.
    decay_db : float
        The line is fitted from -5 dB down this far (30 is T30), or as far as the floor allows.
    """
    check_choice("bands", bands, [None, "octave", "third"])
    check_number("decay_db", decay_db, 5, 60)
    response, rate = _read_response(rir, sample_rate)
    sounding = np.flatnonzero(response.any(axis=1))
    response = response[max(0, direct_arrival(response) - rate // 1000) : sounding[-1] + 1]
    if bands is None:
        return _measure(response, rate, decay_db)
    centres, width = (OCTAVES, 1.0) if bands == "octave" else (THIRDS, 1 / 3)
    times = {}
    for centre in (centre for centre in centres if centre < rate / 2):
        try:
            times[centre] = _measure(band_pass(response, centre, width, rate), rate, decay_db)
        except ValueError as error:
            warnings.warn(f"The band at {centre} Hz is left out. {error}", stacklevel=2)
    return times


def direct_to_reverberant_ratio(
    rir: Recording | ArrayLike, sample_rate: int | None = None, *, window: float = 0.0025
) -> float:
    """The direct sound's energy over all the rest, in dB, and at most 120. Channels are pooled.

    Parameters
    ----------
    rir : Audio, path, or array with ``sample_rate``
    sample_rate : int, optional
    window : float
        Seconds on each side of the direct sound that count as direct. 0 is its single sample.
    """
    check_number("window (in seconds)", window, 0, 0.2)
    response, rate = _read_response(rir, sample_rate)
    direct, reach = 0.0, round(window * rate)
    for channel in response.T:
        arrival = direct_arrival(channel)
        direct += np.square(channel[max(0, arrival - reach) : arrival + reach + 1]).sum()
    return float(_DB * np.log(direct / max(np.square(response).sum() - direct, 1e-12 * direct)))
