"""Stages that name speakers."""

from sklspk.recognizers._bayes_net import BayesNetVerifier
from sklspk.recognizers._calibration import ScoreCalibrator
from sklspk.recognizers._cosine import CosineScorer
from sklspk.recognizers._fusion import ScoreFusion
from sklspk.recognizers._gmm import GMMClassifier
from sklspk.recognizers._multicondition import MulticonditionClassifier
from sklspk.recognizers._normalizer import ScoreNormalizer
from sklspk.recognizers._open_set import OpenSetClassifier
from sklspk.recognizers._plda import PLDAScorer
from sklspk.recognizers._reach import adapt, confidence, enroll, score_speakers, unenroll
from sklspk.recognizers._ubm import GMMUBMVerifier
from sklspk.recognizers._union import UnionGMMClassifier

__all__ = [
    "BayesNetVerifier",
    "CosineScorer",
    "GMMClassifier",
    "GMMUBMVerifier",
    "MulticonditionClassifier",
    "OpenSetClassifier",
    "PLDAScorer",
    "ScoreCalibrator",
    "ScoreFusion",
    "ScoreNormalizer",
    "UnionGMMClassifier",
    "adapt",
    "confidence",
    "enroll",
    "score_speakers",
    "unenroll",
]
