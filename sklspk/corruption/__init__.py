"""Stages that corrupt audio."""

from sklspk.corruption._equalizer import RandomEqualizer
from sklspk.corruption._noise import NoiseAugmenter
from sklspk.corruption._reverberation import RIRReverberator
from sklspk.corruption._telephone import TelephoneChannel

__all__ = ["NoiseAugmenter", "RIRReverberator", "RandomEqualizer", "TelephoneChannel"]
