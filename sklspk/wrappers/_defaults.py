"""The members that wrappers take when they are given none."""

from sklearn.pipeline import make_pipeline

from sklspk.features import MFCCFeaturizer
from sklspk.frame_models import GMMUBMVerifier
from sklspk.scorers import PLDAScorer
from sklspk.typing import Estimator, Kind


def default_verifier(kind: Kind) -> Estimator:
    """``GMMUBMVerifier``, after ``MFCCFeaturizer`` for audio; for vectors, ``PLDAScorer``."""
    if kind == "audio":
        return make_pipeline(MFCCFeaturizer(), GMMUBMVerifier())
    return GMMUBMVerifier() if kind == "frames" else PLDAScorer()
