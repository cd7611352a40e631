"""Stages from audio to frames or vectors."""

from sklspk.features._jfk import WaveletJFK
from sklspk.features._jump_function import gabor_bands, jump_function
from sklspk.features._mfcc import MFCCFeaturizer
from sklspk.features._pitch import PitchVoicing
from sklspk.features._subband import SubbandFeaturizer
from sklspk.features._union import FrameUnion

__all__ = [
    "FrameUnion",
    "MFCCFeaturizer",
    "PitchVoicing",
    "SubbandFeaturizer",
    "WaveletJFK",
    "gabor_bands",
    "jump_function",
]
