"""Round trips through FFmpeg's encoders."""

import io
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import av
import numpy as np

# The encoder, its container, bits a second, and the delay in samples that the container leaves in.
_CODECS = {
    "opus": ("libopus", "ogg", 12000, 0),
    "mp3": ("libmp3lame", "wav", 16000, 1105),  # an MP3 header from PyAV can misstate the delay
    "aac": ("aac", "mp4", 16000, 0),
    "amr": ("libopencore_amrnb", "amr", 12200, 40),
}


def _round_trip(name: str, samples: np.ndarray, sample_rate: int) -> np.ndarray:
    encoder, container, bit_rate, delay = _CODECS[name]
    padded = np.pad(samples.astype(np.float32), (0, sample_rate // 10))
    frame = av.AudioFrame.from_ndarray(padded[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts, line = sample_rate, 0, io.BytesIO()
    with av.open(line, "w", container) as sender:
        stream: Any = sender.add_stream(encoder, sample_rate, layout="mono", bit_rate=bit_rate)
        sender.mux(stream.encode(frame) + stream.encode(None))
    line.seek(0)
    convert = av.AudioResampler("flt", "mono", sample_rate)
    with av.open(line, "r") as receiver:
        parts = [
            part for one in [*receiver.decode(audio=0), None] for part in convert.resample(one)
        ]
    return np.concatenate([part.to_ndarray()[0] for part in parts])[delay:]


@cache
def available_codecs() -> dict[str, Callable[[np.ndarray, int], np.ndarray]]:
    """Those that this build of PyAV can encode."""
    codecs: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {}
    for name, (encoder, *_) in _CODECS.items():
        try:
            av.Codec(encoder, "w")
        except ValueError:
            continue
        codecs[name] = partial(_round_trip, name)
    return codecs
