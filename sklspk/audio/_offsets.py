"""DC offsets, which are never signal. Audio that has none is returned untouched."""

import numpy as np

from sklspk.audio._samples import by_channel, check_usable, mean_power

_NEGLIGIBLE = 1e-4  # of the power
_SHORTEST_RESPONSE = 256  # fewer samples are a filter's taps, which need not swing about zero


def _stands_out(mean: float, variance: float, n_samples: int) -> bool:
    """Whether a mean matters, and is over four standard errors from zero."""
    return mean**2 > variance * max(_NEGLIGIBLE, 16 / n_samples)


def _has_offset(channel: np.ndarray, power: float) -> bool:
    mean = float(np.einsum("i->", channel)) / len(channel)
    return _stands_out(mean, power - mean**2, len(channel))


def _is_padding(channels: np.ndarray) -> np.ndarray:
    """Runs of zeros, unlike the lone ones where a waveform crosses."""
    zero = np.pad(channels == 0, [(1, 1), (0, 0)])
    return zero[1:-1] & (zero[:-2] | zero[2:])


def without_offset(samples: np.ndarray) -> np.ndarray:
    """Samples ``(n,)`` or ``(n, n_channels)`` less each channel's offset. Padding stays zero."""
    channels = by_channel(samples)
    if not len(samples) or not any(_has_offset(one, mean_power(one)) for one in channels.T):
        return samples
    sounding = ~_is_padding(channels)
    sums = channels.sum(axis=0, dtype=np.float64)
    out = channels - sounding * (sums / np.maximum(sounding.sum(axis=0), 1)).astype(samples.dtype)
    if not out.any():  # equal pulses between zeros are a waveform, and not an offset
        out = channels - (sums / len(channels)).astype(samples.dtype)
    return out.reshape(samples.shape)


def signal_power(samples: np.ndarray) -> float:
    """The mean power of ``usable_signal(samples)``."""
    if samples.size == len(samples) > 0:  # mono needs its power only once
        power = mean_power(samples)
        if not _has_offset(samples.reshape(-1), power):
            return power
    return mean_power(usable_signal(samples))


def usable_signal(samples: np.ndarray) -> np.ndarray:
    """``without_offset``, refusing as silent a clip that holds nothing but offsets."""
    out = without_offset(samples)
    return out if out is samples else check_usable(out)


def response_without_offset(response: np.ndarray) -> np.ndarray:
    """An impulse response ``(n, n_channels)`` less the level at which each channel comes to rest.

    The mean would not do: a direct sound has one, and taking it off would lay a floor.
    """
    out = response
    for number, channel in enumerate(response.T):
        end = len(channel) - int(np.argmax(channel[::-1] != 0))
        if end < _SHORTEST_RESPONSE:
            continue
        earlier, last = np.array_split(channel[end // 2 : end], 2)
        level = float(np.median(last))
        if _stands_out(level, last.var(), len(last)) and (
            abs(np.median(earlier) - level) < 0.2 * abs(level)
        ):
            out = response.copy() if out is response else out
            out[:end, number] -= level
    return out if out is response else check_usable(out)
