"""Saving and loading fitted models, without running code from the file."""

from sklspk.persistence._file import FORMAT, load, save

__all__ = ["FORMAT", "load", "save"]
