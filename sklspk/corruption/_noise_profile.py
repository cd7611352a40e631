"""Where a noise recording sounds, so that its gaps and its nearly silent tail can be avoided."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from sklspk.audio import Audio, by_channel, has_steps, recipe, without_offset
from sklspk.corruption._levels import NOISE_GAP

_BLOCK_SECONDS = 0.5
_MOST_PROBES = 32
_PROBE_SECONDS = 2.0
_STRIDE = 13  # a level needs few samples, and no common tone has a period of this prime


class Profile(NamedTuple):
    level: float  # the power of the loudest block
    sounding: np.ndarray  # the middles, in seconds, of the blocks that are not gaps


_of_files: dict[Hashable, Profile] = {}


def _measure(source: Audio) -> Profile:
    duration, rate = source.duration, source.sample_rate
    probes = [(0.0, source)]
    if duration > _MOST_PROBES * _PROBE_SECONDS:
        starts = np.linspace(0, duration - _PROBE_SECONDS, _MOST_PROBES)
        probes = [(start, source.segment(start, start + _PROBE_SECONDS)) for start in starts]
    times, powers = [], []
    for start, probe in probes:
        few = without_offset(
            np.nan_to_num(by_channel(probe.samples)[::_STRIDE], posinf=0, neginf=0)
        )
        size = min(len(few), round(_BLOCK_SECONDS * rate / _STRIDE))
        squares, firsts = np.square(few).mean(axis=1), np.arange(0, len(few), size)
        powers.append(np.add.reduceat(squares, firsts) / size)
        times.append(start + (firsts + size / 2) * _STRIDE / rate)
    levels = np.concatenate(powers)
    return Profile(float(levels.max()), np.concatenate(times)[levels > NOISE_GAP * levels.max()])


def noise_profile(recording: Audio, source: Audio) -> Profile:
    """Measured on ``source``, the recording as fetched: once for a file, and on 64 s at most."""
    if recording.path is None or has_steps(recording):
        return _measure(source)
    if (key := recipe(recording)) not in _of_files:
        _of_files[key] = _measure(source)
    return _of_files[key]
