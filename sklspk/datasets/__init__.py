"""Corpora: Bunches of ``data``, ``target``, ``sessions`` and ``frame``."""

from sklspk.datasets._folder import load_folder
from sklspk.datasets._manifest import load_manifest
from sklspk.datasets._synthetic import make_speakers
from sklspk.datasets._trial_lists import load_trials

__all__ = ["load_folder", "load_manifest", "load_trials", "make_speakers"]
