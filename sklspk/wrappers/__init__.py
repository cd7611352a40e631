"""Recognizers that stand around other recognizers, or around whole pipelines."""

from sklspk.wrappers._calibration import ScoreCalibrator
from sklspk.wrappers._defaults import default_verifier
from sklspk.wrappers._fusion import ScoreFusion
from sklspk.wrappers._multicondition import MulticonditionClassifier
from sklspk.wrappers._normalizer import ScoreNormalizer
from sklspk.wrappers._open_set import OpenSetClassifier
from sklspk.wrappers._open_set_calibrator import OpenSetCalibrator
from sklspk.wrappers._speech_gate import SpeechGate

__all__ = [
    "MulticonditionClassifier",
    "OpenSetCalibrator",
    "OpenSetClassifier",
    "ScoreCalibrator",
    "ScoreFusion",
    "ScoreNormalizer",
    "SpeechGate",
    "default_verifier",
]
