"""Recordings, and the plain operations on samples that every stage shares."""

from sklspk.audio._activity import BLOCK_SECONDS, block_powers, block_size, is_active, is_speech
from sklspk.audio._audio import (
    Audio,
    as_audio,
    decode,
    from_samples,
    has_steps,
    in_memory,
    last_scene,
    object_array,
    read_usable,
    recipe,
    row_key,
    source_header,
)
from sklspk.audio._containers import decode_container
from sklspk.audio._files import AUDIO_EXTENSIONS, file_stamp, find_audio_files
from sklspk.audio._mono import read_mono
from sklspk.audio._recordings import (
    NOT_SAVED,
    Recording,
    Recordings,
    absolute_paths,
    list_audio,
    list_recordings,
)
from sklspk.audio._samples import (
    MAX_CHANNELS,
    by_channel,
    check_sample_rate,
    check_usable,
    mean_power,
    mix_down,
    peak,
    resample,
)

__all__ = [
    "AUDIO_EXTENSIONS",
    "BLOCK_SECONDS",
    "MAX_CHANNELS",
    "NOT_SAVED",
    "Audio",
    "Recording",
    "Recordings",
    "absolute_paths",
    "as_audio",
    "block_powers",
    "block_size",
    "by_channel",
    "check_sample_rate",
    "check_usable",
    "decode",
    "decode_container",
    "file_stamp",
    "find_audio_files",
    "from_samples",
    "has_steps",
    "in_memory",
    "is_active",
    "is_speech",
    "last_scene",
    "list_audio",
    "list_recordings",
    "mean_power",
    "mix_down",
    "object_array",
    "peak",
    "read_mono",
    "read_usable",
    "recipe",
    "resample",
    "row_key",
    "source_header",
]
