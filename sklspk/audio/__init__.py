"""Recordings, and the plain operations on samples that every stage shares."""

from sklspk.audio._audio import Audio, as_audio
from sklspk.audio._samples import mix_down, resample

__all__ = ["Audio", "as_audio", "mix_down", "resample"]
