"""Saving and loading fitted models, without running code from the file."""

from sklspk.persistence._file import load, save

__all__ = ["load", "save"]
