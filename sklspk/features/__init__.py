"""Stages from audio to frames or vectors."""

from sklspk.features._mfcc import MFCCFeaturizer
from sklspk.features._subband import SubbandFeaturizer

__all__ = ["MFCCFeaturizer", "SubbandFeaturizer"]
