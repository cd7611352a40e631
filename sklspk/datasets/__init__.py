"""Corpora: Bunches of ``data``, ``target``, ``sessions`` and ``frame``."""

from sklspk.datasets._folder import load_folder
from sklspk.datasets._manifest import load_manifest
from sklspk.datasets._synthetic import make_speakers

__all__ = ["load_folder", "load_manifest", "make_speakers"]
