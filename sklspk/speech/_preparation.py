"""What is done to every clip before its features are taken."""

import numpy as np

from sklspk.audio import read_only
from sklspk.speech._band import find_band, full_band
from sklspk.speech._filling import fill_band
from sklspk.speech._pauses import MIN_PAUSE, find_activity, without_pauses


def prepare_speech(
    samples: np.ndarray, sample_rate: int, *, min_pause: float | None = MIN_PAUSE, fill: bool = True
) -> np.ndarray:
    """Mono float32 samples without their offset and long pauses, and with a narrow band filled in.

    With no ``min_pause``, nothing is cut. Writable samples are overwritten, and the result is
    read-only.
    """
    activity = find_activity(samples, sample_rate, min_pause=min_pause or MIN_PAUSE)
    samples = without_pauses(samples, sample_rate, activity, cut=min_pause is not None)
    if fill and (band := find_band(samples, sample_rate)) != full_band(sample_rate):
        samples = fill_band(samples, sample_rate, band)
    return read_only(samples)
