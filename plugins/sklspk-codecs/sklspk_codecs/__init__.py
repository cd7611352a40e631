"""More codecs for sklspk's ``TelephoneChannel``, and a corruptor for clipping and drop-outs."""

from collections.abc import Callable

import numpy as np

from sklspk import hookimpl
from sklspk_codecs._faults import RecordingFaults

__version__ = "0.2.0"
__all__ = ["RecordingFaults"]


@hookimpl
def sklspk_estimators() -> list[type]:
    return [RecordingFaults]


@hookimpl
def sklspk_codecs() -> dict[str, Callable[[np.ndarray, int], np.ndarray]]:
    from sklspk_codecs._ffmpeg import available_codecs

    return available_codecs()
