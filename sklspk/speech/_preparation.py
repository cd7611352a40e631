"""What is done to every clip before its features are taken."""

import numpy as np

from sklspk.audio import read_only
from sklspk.speech._band import find_band, full_band
from sklspk.speech._filling import fill_band
from sklspk.speech._pauses import find_activity, without_pauses


def prepare_speech(
    samples: np.ndarray, sample_rate: int, *, drop_silence: bool = True, fill: bool = True
) -> np.ndarray:
    """Mono float32 samples without their offset and long pauses, and with a narrow band filled in.

    Writable samples are overwritten, and the result is read-only.
    """
    activity = find_activity(samples, sample_rate)
    samples = without_pauses(samples, sample_rate, activity, cut=drop_silence)
    if fill and (band := find_band(samples, sample_rate)) != full_band(sample_rate):
        samples = fill_band(samples, sample_rate, band)
    return read_only(samples)
