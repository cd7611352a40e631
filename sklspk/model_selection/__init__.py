"""Cross-validation and searches under noise and other conditions."""

from sklspk.model_selection._robustness import make_robustness_scorer, robustness_curve

__all__ = ["make_robustness_scorer", "robustness_curve"]
