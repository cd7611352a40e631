"""Cross-validation and searches under noise and other conditions."""

from sklspk.model_selection._degradation import DegradationRegressor
from sklspk.model_selection._robustness import robustness_curve
from sklspk.model_selection._robustness_scorer import make_robustness_scorer
from sklspk.model_selection._score_trials import score_trials
from sklspk.model_selection._verification import make_verification_scorer

__all__ = [
    "DegradationRegressor",
    "make_robustness_scorer",
    "make_verification_scorer",
    "robustness_curve",
    "score_trials",
]
