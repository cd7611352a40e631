"""Stages that corrupt audio."""

from sklspk.corruption._noise import NoiseAugmenter
from sklspk.corruption._reverberation import RIRReverberator

__all__ = ["NoiseAugmenter", "RIRReverberator"]
