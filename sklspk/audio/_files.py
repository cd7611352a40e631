"""Finding, describing and decoding audio files."""

import os
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from sklspk._utils.seeds import mix_seeds
from sklspk.audio._samples import by_channel, check_sample_rate, to_unit_scale
from sklspk.plugins import first_answer

AUDIO_EXTENSIONS = (
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".aif", ".aiff", ".au", ".caf"),
    *(".w64", ".rf64", ".m4a", ".aac", ".webm", ".amr", ".wma"),
)
# Manifests give times to two decimals, so a segment may end that little past its file.
_END_TOLERANCE = 0.011


class Header(NamedTuple):
    n_samples: int
    n_channels: int
    sample_rate: int


def find_audio_files(
    folder: Path, extensions: Collection[str] = AUDIO_EXTENSIONS, _above: tuple[Path, ...] = ()
) -> Iterator[Path]:
    """The audio files below a folder, sorted. Links are followed and hidden names left out."""
    if (real := folder.resolve()) in _above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from find_audio_files(Path(entry), extensions, (*_above, real))
        elif entry.name.lower().endswith(tuple(extensions)):
            yield Path(entry)


def file_stamp(path: str) -> tuple[int, int]:
    """The size and modification time, which change when the file does."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError("there is no such file. Check the path.") from None
    if os.path.isdir(path):
        raise ValueError("this is a folder, not a file. Use sklspk.datasets.load_folder.")
    return status.st_size, status.st_mtime_ns


def _open(path: str) -> soundfile.SoundFile | tuple[np.ndarray, int]:
    """An open file or, for a format that libsndfile lacks, a plugin's samples and rate."""
    file_stamp(path)
    try:
        return soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path))
    except soundfile.LibsndfileError as error:
        decoded = first_answer("sklspk_read_audio", path=Path(path))
        if decoded is None:
            raise ValueError(
                f"the file is unreadable as audio ({error.error_string.rstrip('.')}). "
                "Convert it to WAV or FLAC, or remove the row."
            ) from error
        return by_channel(to_unit_scale(decoded[0])), check_sample_rate(decoded[1])


@lru_cache(maxsize=2**17)
def _read_header(path: str, stamp: tuple[int, int]) -> Header:
    source = _open(path)
    if isinstance(source, tuple):
        return Header(len(source[0]), source[0].shape[1], source[1])
    with source:
        return Header(source.frames, source.channels, source.samplerate)


def read_header(path: str) -> Header:
    return _read_header(path, file_stamp(path))


@lru_cache(maxsize=2**17)
def _fingerprint(path: str, stamp: tuple[int, int]) -> int:
    try:
        with open(path, "rb") as file:
            file.seek(stamp[0] // 2)
            return mix_seeds(os.path.basename(path), stamp[0], file.read(4096))
    except OSError as error:
        raise ValueError(f"the file is unreadable ({error.strerror}).") from error


def fingerprint(path: str) -> int:
    """Tells files apart without decoding them, and stays the same when a corpus is moved."""
    return _fingerprint(path, file_stamp(path))


def sample_span(header: Header, start: float | None, end: float | None) -> tuple[int, int]:
    """The first sample of a segment, and the one after its last."""
    duration = header.n_samples / header.sample_rate
    if (start and start >= duration) or (end and end > duration + _END_TOLERANCE):
        raise ValueError(
            f"the segment lies past the end of the file, which lasts {duration:.3f} s. "
            "start and end are in seconds."
        )
    stop = header.n_samples if end is None else round(end * header.sample_rate)
    return round((start or 0) * header.sample_rate), min(stop, header.n_samples)


def read_segment(path: str, start: float | None, end: float | None) -> tuple[np.ndarray, int]:
    """The float32 samples ``(n, n_channels)`` between two times, and their rate."""
    source = _open(path)
    if isinstance(source, tuple):
        samples, rate = source
        first, stop = sample_span(Header(len(samples), samples.shape[1], rate), start, end)
        return samples[first:stop], rate
    with source:
        header = Header(source.frames, source.channels, source.samplerate)
        first, stop = sample_span(header, start, end)
        try:
            if first and source.seekable():
                source.seek(first)
            elif first:
                source.read(first, dtype="float32")
            samples = source.read(stop - first, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise ValueError(
                f"the file is damaged ({error.error_string.rstrip('.')}). Replace it."
            ) from error
        if source.subtype in ("FLOAT", "DOUBLE") and len(samples) > source.channels:
            samples = by_channel(to_unit_scale(samples))
        return samples, source.samplerate
