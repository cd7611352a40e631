"""Measures of identification and verification."""

from sklspk.metrics._bootstrap import bootstrap_interval
from sklspk.metrics._detection import (
    actual_dcf,
    cllr,
    det_curve,
    equal_error_rate,
    min_cllr,
    min_dcf,
)
from sklspk.metrics._rejection import rejection_curve

__all__ = [
    "actual_dcf",
    "bootstrap_interval",
    "cllr",
    "det_curve",
    "equal_error_rate",
    "min_cllr",
    "min_dcf",
    "rejection_curve",
]
