"""Measures of identification and verification."""

from sklspk.metrics._rejection import rejection_curve

__all__ = ["rejection_curve"]
