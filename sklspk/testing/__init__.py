"""The contract of a stage, as a check that plugin authors can run too."""

from sklspk.testing._checks import check_stage

__all__ = ["check_stage"]
