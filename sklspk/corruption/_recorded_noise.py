"""Random excerpts of noise recordings."""

import numpy as np

from sklspk.audio import Audio, from_samples, peak, resample
from sklspk.corruption._bank import fetch
from sklspk.synthesis import looped

# An excerpt fainter than this is a gap in the recording: raising it would add only codec dither.
_GAP_PEAK = 1e-4
_RESAMPLING_MARGIN = 0.001


def audible_segment(recording: Audio, seconds: float, rng: np.random.Generator) -> Audio:
    """A random segment that is not a gap, decoded; the whole recording if that is shorter."""
    source = fetch(recording)
    duration, seconds = source.duration, seconds + _RESAMPLING_MARGIN
    if duration <= seconds + _RESAMPLING_MARGIN:
        candidates = iter([source])
    else:
        first, last = rng.uniform(0, duration - seconds), duration - seconds
        starts = np.append(np.arange(first, last, seconds), [last, *np.arange(0, first, seconds)])
        candidates = (source.segment(start, start + seconds) for start in starts)
    loudest, highest = np.zeros(0), 0.0
    for candidate in candidates:
        samples = candidate.samples
        if not np.isfinite(top := peak(samples)):
            raise ValueError(f"the noise ({recording}) holds NaN or infinity. Remove it.")
        if top > highest:
            loudest, highest = samples, top
        if top > _GAP_PEAK:
            break
    if not highest:
        raise ValueError(f"the noise ({recording}) is empty or silent. Remove it.")
    return from_samples(loudest, source.sample_rate)


def noise_excerpt(
    recording: Audio, n_samples: int, sample_rate: int, rng: np.random.Generator
) -> np.ndarray:
    """``n_samples`` of a recording at ``sample_rate``, in its own channels; looped if short."""
    segment = audible_segment(recording, n_samples / sample_rate, rng)
    samples = resample(segment.samples, segment.sample_rate, sample_rate)
    if not len(samples):
        raise ValueError(f"the noise ({recording}) is too short. Remove it.")
    return looped(samples, int(rng.integers(len(samples))) * (len(samples) < n_samples), n_samples)
