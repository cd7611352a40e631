"""Stages that name speakers."""

from sklspk.recognizers._gmm import GMMClassifier
from sklspk.recognizers._multicondition import MulticonditionClassifier
from sklspk.recognizers._reach import confidence, enroll, score_speakers, unenroll
from sklspk.recognizers._union import UnionGMMClassifier

__all__ = [
    "GMMClassifier",
    "MulticonditionClassifier",
    "UnionGMMClassifier",
    "confidence",
    "enroll",
    "score_speakers",
    "unenroll",
]
