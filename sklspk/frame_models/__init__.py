"""Recognizers that model each speaker's frames."""

from sklspk.frame_models._bayes_net import BayesNetVerifier
from sklspk.frame_models._gmm import GMMClassifier
from sklspk.frame_models._ubm import GMMUBMVerifier
from sklspk.frame_models._union import UnionGMMClassifier

__all__ = ["BayesNetVerifier", "GMMClassifier", "GMMUBMVerifier", "UnionGMMClassifier"]
