"""Decoding through PyAV: MP3, m4a, WebM, AMR, WMA and shorten-compressed SPHERE."""

import shlex
from pathlib import Path
from typing import Any

import av
import numpy as np
import soundfile

from sklspk.audio._samples import check_decodable
from sklspk.audio._truncation import TRUNCATED, sphere_field

# No playlists: FFmpeg would open whatever files and addresses they name.
_DEMUXERS = "mp3,mov,matroska,webm,amr,asf,aac,nistsphere,shn,wav,ogg,flac,wv,ape,caf"
_KNOW_THEIR_LENGTH = ("mov", "matroska", "asf", "flac", "wav")
_PADDING = 0.15  # seconds that codecs' priming may add to a stated duration


def _promised_samples(container: Any, path: Path, rate: int) -> float:
    """The least length that a whole file has, by its header."""
    kind, stream = container.format.name.split(",")[0], container.streams.audio[0]
    if kind == "nistsphere":
        return int(sphere_field(str(path), "sample_count") or 0)
    if kind == "mp3" and stream.start_time:  # only then has it a Xing header, which counts frames
        return soundfile.info(str(path)).frames - 2304
    if kind in _KNOW_THEIR_LENGTH and (stream.duration or len(container.streams) == 1):
        seconds = (
            stream.duration * stream.time_base
            if stream.duration
            else (container.duration or 0) / 1e6
        )
        return (seconds - _PADDING) * rate
    return 0


def _decode(container: Any, path: Path) -> tuple[np.ndarray, int]:
    stream, pieces = container.streams.audio[0], []
    codec = stream.codec_context
    check_decodable((container.duration or 0) / 1e6 * codec.rate * codec.channels)
    to_float = av.AudioResampler(format="flt")
    for frame in container.decode(stream):
        pieces += [part.to_ndarray().reshape(part.samples, -1) for part in to_float.resample(frame)]
    if not pieces or sum(map(len, pieces)) < _promised_samples(container, path, frame.rate):
        raise ValueError(TRUNCATED)
    return np.concatenate(pieces), frame.rate


def decode_container(path: Path) -> tuple[np.ndarray, int] | None:
    """Samples ``(n, n_channels)`` and their rate, or None if FFmpeg knows no such format."""
    if (sphere_field(str(path), "sample_coding") or "").startswith("ulaw,embedded-shorten"):
        names = " ".join(shlex.quote(str(name)) for name in (path, path.with_suffix(".pcm.wav")))
        raise ValueError(f"µ-law shorten cannot be decoded here. Run: sph2pipe -f wav -p {names}")
    try:
        container = av.open(f"file:{path}", options={"format_whitelist": _DEMUXERS})
    except av.FFmpegError:
        return None
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            return None
        try:
            return _decode(container, path)
        except av.FFmpegError as error:
            raise ValueError(
                f"the file is truncated or damaged ({error.strerror}). Copy it again."
            ) from error
