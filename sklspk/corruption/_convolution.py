"""Playing audio through a room's impulse response."""

import numpy as np
from scipy import fft, signal

from sklspk.audio._samples import by_channel, mean_power, mix_down, squeeze_mono


def direct_arrival(response: np.ndarray) -> int:
    """The sample of the direct sound: the first peak that reaches half of the highest.

    The highest itself may be a reflection. Of several channels, it is the earliest.
    """
    envelope = np.abs(by_channel(response)).max(axis=1)
    arrival = int(np.argmax(envelope >= envelope.max() / 2))
    while arrival + 1 < len(envelope) and envelope[arrival + 1] > envelope[arrival]:
        arrival += 1
    return arrival


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Convolve, keeping the length, the direct sound's timing and the mean power.

    Mono audio comes out in each of the response's channels, and a mono response serves every
    channel of the audio. Equally many channels pair up; otherwise the audio is mixed down first.
    """
    if response.ndim == 2 and samples.shape[1:] != response.shape[1:]:
        samples = mix_down(samples)
    delay = direct_arrival(response)
    dry, taps = by_channel(samples).T, by_channel(response[: delay + len(samples)]).T
    if len(samples) > 16 * taps.shape[1]:
        wet = signal.oaconvolve(dry, taps, axes=1)
    else:
        size = fft.next_fast_len(len(samples) + taps.shape[1], real=True)
        wet = fft.irfft(fft.rfft(dry, size) * fft.rfft(taps, size), size)
    out = np.ascontiguousarray(wet[:, delay : delay + len(samples)].T, np.float32)
    out *= (mean_power(samples) / max(mean_power(out), 1e-30)) ** 0.5
    return squeeze_mono(out)
