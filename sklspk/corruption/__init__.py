"""Stages that corrupt audio."""

from sklspk.corruption._conditions import (
    apply_condition,
    condition_stages,
    freeze_seeds,
    name_conditions,
)
from sklspk.corruption._equalizer import RandomEqualizer
from sklspk.corruption._noise import NoiseAugmenter
from sklspk.corruption._reverberation import RIRReverberator
from sklspk.corruption._telephone import BUILT_IN_CODECS, TelephoneChannel

__all__ = [
    "BUILT_IN_CODECS",
    "NoiseAugmenter",
    "RIRReverberator",
    "RandomEqualizer",
    "TelephoneChannel",
    "apply_condition",
    "condition_stages",
    "freeze_seeds",
    "name_conditions",
]
