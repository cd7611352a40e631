"""Playing audio through a room's impulse response."""

import numpy as np
from scipy import fft, signal

from sklspk.acoustics import direct_arrival
from sklspk.audio import (
    Audio,
    by_channel,
    mean_power,
    read_usable,
    resample,
    response_without_offset,
)
from sklspk.corruption._bank import fetch
from sklspk.utils import located


def read_response(rir: Audio, sample_rate: int) -> np.ndarray:
    source = fetch(rir)
    with located(f"the rir ({rir})"):
        response, rate = read_usable(source)
        response = response_without_offset(by_channel(response))
    # The margin keeps a response that starts on its peak from losing half of it to resampling.
    margin = [(0, 0) if rate == sample_rate else (rate // 100, rate // 100), (0, 0)]
    return resample(np.pad(response, margin), rate, sample_rate)


def convolve(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """``(n, n_channels)``, with the length, the direct sound's timing and the mean power kept."""
    delay = direct_arrival(response)
    dry, taps = by_channel(samples).T, by_channel(response[: delay + len(samples)]).T
    if len(samples) > 16 * taps.shape[1]:
        wet = signal.oaconvolve(dry, taps, axes=1)
    else:
        size = fft.next_fast_len(len(samples) + taps.shape[1], real=True)
        wet = fft.irfft(fft.rfft(dry, size) * fft.rfft(taps, size), size)
    out = np.ascontiguousarray(wet[:, delay : delay + len(samples)].T, np.float32)
    out *= (mean_power(samples) / max(mean_power(out), 1e-30)) ** 0.5
    return out
