"""Reverberation time and direct-to-reverberant ratio of an impulse response."""

import os
import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sklspk.acoustics._bands import OCTAVES, THIRDS, band_pass, settling_samples
from sklspk.acoustics._decay import DB, reverberation_time
from sklspk.audio import Audio, Recording, by_channel, read_usable, response_without_offset
from sklspk.utils import check_choice, check_number, located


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
        return response_without_offset(by_channel(samples).astype(np.float64)), rate


def _band_times(response: np.ndarray, rate: int, decay_db: float, bands: str) -> dict[int, float]:
    try:
        reverberation_time(response, rate, decay_db)
        refusal = None
    except ValueError as error:
        refusal = error
    # If the whole is too short, a band can seem to decay by chance, or as its filter starts.
    is_cut = refusal is not None
    centres, width = (OCTAVES, 1.0) if bands == "octave" else (THIRDS, 1 / 3)
    times, left_out = {}, []
    for centre in (centre for centre in centres if centre < rate / 2):
        end = max(0, len(response) - is_cut * settling_samples(centre, width, rate))
        band = band_pass(response, centre, width, rate)[:end]
        try:
            times[centre] = reverberation_time(band, rate, decay_db, strict=is_cut)
        except ValueError as error:
            left_out.append(f"The band at {centre} Hz is left out. {error}")
    if refusal and not times:
        raise refusal
    for message in left_out:
        warnings.warn(message, stacklevel=3)
    return times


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

    A response that ends before it reaches its floor must show 35 dB of decay, or else 17 dB in a
    straight line over 0.15 s or more. Otherwise it is refused as too short; such a band is left
    out with a warning.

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
    padding = int(np.argmax((response != response[-1]).any(axis=1)[::-1]))
    response = response[max(0, direct_arrival(response) - rate // 1000) : len(response) - padding]
    if bands is None:
        return reverberation_time(response, rate, decay_db)
    return _band_times(response, rate, decay_db, bands)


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
    return float(DB * np.log(direct / max(np.square(response).sum() - direct, 1e-12 * direct)))
