"""Finds the stretches of a recording that hold no speech, and cuts them out."""

from typing import NamedTuple

import numpy as np

from sklspk.audio import Audio, Recording, read_mono, read_only
from sklspk.kernels import f32, kernel
from sklspk.speech._activity import BLOCK_SECONDS, block_size, loud_level
from sklspk.utils import check_number, located

_RANGE = 1e-3  # below loud speech, where a pause begins
_CORE_RANGE = 3e-3  # which some block of any stretch of speech reaches
_DIGITAL_SILENCE = 1e-9
_LEAST_RISE = 4.0  # of loud speech above the floor, for the floor to be told from it
_SURE_RISE = 20.0  # which no steady noise shows
_MARGIN_BLOCKS = 2
_HARMLESS_OFFSET = 1e-4  # of the power of loud speech
MIN_PAUSE = 0.5


class Activity(NamedTuple):
    """A recording in blocks of 20 ms."""

    kept: np.ndarray  # speech, with its short pauses
    powers: np.ndarray  # without the block's mean
    loud: float  # the power of loud speech
    offset: float  # the mean of the kept samples


@kernel
def _block_levels(x: np.ndarray, size: int) -> np.ndarray:
    """``(3, n_blocks)``: the mean, the power about it, and the power of the first difference."""
    levels = np.empty((3, max(1, len(x) // size)), np.float32)
    for b in range(levels.shape[1]):
        block = x[b * size : (b + 1) * size]
        later, first, total, squares, steps = block[1:], block[0], f32(0), f32(0), f32(0)
        for i in range(len(later)):
            total += later[i] - first
            squares += (later[i] - first) * (later[i] - first)
            steps += (later[i] - block[i]) * (later[i] - block[i])
        mean = total / f32(len(block))
        levels[0, b] = first + mean
        levels[1, b] = max(squares / f32(len(block)) - mean * mean, f32(0))
        levels[2, b] = steps / f32(len(block))
    return levels


@kernel
def _bridged(speech: np.ndarray, min_pause: int) -> np.ndarray:
    """With a margin, and with the pauses that are too short to cut. At the ends, less will do."""
    kept, start = np.empty(len(speech), np.bool_), 0
    for t in range(len(kept)):
        kept[t] = True
    for end in range(len(speech) + 1):
        if end == len(speech) or speech[end]:
            n_edges = (start == 0) + (end == len(speech))
            if (end - start) * (1 + 0.35 * n_edges) >= min_pause:
                first = start + _MARGIN_BLOCKS * (start > 0)
                for t in range(first, end - _MARGIN_BLOCKS * (end < len(speech))):
                    kept[t] = False
            start = end + 1
    return kept


@kernel
def _speech(
    powers: np.ndarray, loud: float, rise: np.ndarray, weak: float, core: float
) -> np.ndarray:
    """The runs of blocks that rise above ``weak``, and somewhere above ``core``."""
    speech, start, has_core = np.empty(len(powers), np.bool_), 0, False
    for t in range(len(powers) + 1):
        if t < len(powers) and powers[t] > _RANGE * loud and rise[t] > weak:
            has_core |= powers[t] > _CORE_RANGE * loud and rise[t] > core
            continue
        for i in range(start, min(t + 1, len(powers))):
            speech[i] = has_core and i < t
        start, has_core = t + 1, False
    return speech


@kernel
def _quantile(values: np.ndarray, counted: np.ndarray, share: float) -> float:
    """By Hoare's selection. NumPy's own would add many seconds to the first compilation."""
    some, size = np.empty(len(values), np.float32), 0
    for t in range(len(values)):
        some[size] = values[t]
        size += counted[t]
    rank, low, high = int(share * size), 0, size - 1
    while low < high:
        pivot, i, j = some[rank], low, high
        while i <= j:
            while some[i] < pivot:
                i += 1
            while some[j] > pivot:
                j -= 1
            if i <= j:
                some[i], some[j], i, j = some[j], some[i], i + 1, j - 1
        low, high = i if j < rank else low, j if rank < i else high
    return some[rank]


@kernel
def _rise(levels: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each block's level, smoothed over 60 ms, relative to the floor of the counted ones.

    Under rumble speech shows in the differences, and under hiss in the samples themselves.
    """
    last = len(counted) - 1
    smooth, rise = np.empty(last + 1, np.float32), np.empty(last + 1, np.float32)
    for row in range(1, 3):
        for t in range(last + 1):
            smooth[t] = levels[row, max(t - 1, 0)] + levels[row, t] + levels[row, min(t + 1, last)]
        floor = _quantile(smooth, counted, 0.1) + 1e-30
        for t in range(last + 1):
            rise[t] = max(smooth[t] / floor, rise[t] if row > 1 else 0)
    return rise


@kernel
def _find(
    levels: np.ndarray, rising: np.ndarray, min_pause: int
) -> tuple[np.ndarray, float, float]:
    powers, loud = levels[1], loud_level(rising)
    kept = _bridged(_speech(powers, loud, powers, 0.0, 0.0), min_pause)
    is_loud, count, total = np.empty(len(kept), np.bool_), 0, 0.0
    for t in range(len(kept)):
        kept[t] &= powers[t] > _DIGITAL_SILENCE * loud
        is_loud[t] = powers[t] >= loud
        count += kept[t]
    if not count:
        return kept, 0.0, 0.0
    rise = _rise(levels, kept)
    top, count = _quantile(rise, is_loud, 0.5), 0
    least = min(top**0.6, _SURE_RISE) if top > _LEAST_RISE else 0.0
    clear = _bridged(_speech(powers, loud, rise, max(2.0, least**0.5), least), min_pause)
    for t in range(len(kept)):
        kept[t] &= clear[t] or not least
        count, total = count + kept[t], total + kept[t] * levels[0, t]
    return kept, loud if count else 0.0, total / max(count, 1)


def find_activity(
    samples: np.ndarray, sample_rate: int, *, min_pause: float = MIN_PAUSE
) -> Activity:
    """From mono float32 samples. The last block takes any samples that are left over."""
    levels = _block_levels(read_only(samples), block_size(sample_rate))
    kept, loud, offset = _find(levels, np.sort(levels[1]), round(min_pause / BLOCK_SECONDS))
    return Activity(kept, levels[1], loud, offset)


@kernel
def _gather(x: np.ndarray, kept: np.ndarray, size: int, offset: float, out: np.ndarray) -> int:
    filled = 0
    for b in range(len(kept)):
        if kept[b]:
            block = x[b * size : len(x) if b == len(kept) - 1 else (b + 1) * size]
            target = out[filled:]
            for i in range(len(block)):
                target[i] = block[i] - f32(offset)
            filled += len(block)
    return filled


@kernel
def _extent(kept: np.ndarray) -> tuple[int, int, int]:
    """The first and the last kept block, and how many there are."""
    first, last, count = 0, 0, 0
    for t in range(len(kept)):
        if kept[t]:
            first, last, count = first if count else t, t, count + 1
    return first, last, count


def without_pauses(
    samples: np.ndarray, sample_rate: int, activity: Activity, *, cut: bool = True
) -> np.ndarray:
    """The kept samples, less their offset. Writable samples are overwritten: they may be hours."""
    kept = activity.kept if cut and activity.loud else np.ones_like(activity.kept)
    size, (first, last, count) = block_size(sample_rate), _extent(kept)
    if activity.offset**2 <= _HARMLESS_OFFSET * activity.loud and count == last + 1 - first:
        return samples[first * size : None if last == len(kept) - 1 else (last + 1) * size]
    out = samples if samples.flags.writeable else np.empty_like(samples)
    return out[: _gather(read_only(samples), kept, size, activity.offset, out)]


def detect_speech(audio: Recording, *, min_pause: float = MIN_PAUSE) -> np.ndarray:
    """The times at which a recording holds speech, judged by its level.

    A pause lies 30 dB below loud speech, or at the level of a steady noise. Neither gain, a DC
    offset nor the length of the pauses matters. Other loud sounds, such as music, count as speech.
    This is the detector that featurizers use for ``drop_silence``.

    Parameters
    ----------
    audio : path or Audio
    min_pause : float
        Shorter pauses, in seconds, count as part of the speech around them.

    Returns
    -------
    ndarray of shape (n_stretches, 2)
        Each stretch's start and end in seconds. It is empty for a silent recording.
    """
    check_number("min_pause (in seconds)", min_pause, 0)
    row = audio if isinstance(audio, Audio) else Audio.from_file(audio)
    rate = min(row.sample_rate, 16000)
    with located(row):
        samples = read_mono(row, rate, allow_silence=True)
    if not len(samples):
        return np.zeros((0, 2))
    kept = find_activity(samples, rate, min_pause=min_pause).kept
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False))
    return np.where(edges < len(kept), edges * block_size(rate), len(samples)).reshape(-1, 2) / rate
