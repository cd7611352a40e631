"""The strength of voice evidence, as a validated likelihood ratio."""

from sklspk.forensics._likelihood_ratio import Evidence, likelihood_ratio

__all__ = ["Evidence", "likelihood_ratio"]
