"""A copy of a model that holds no recordings and no searches."""

import copy
import os
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from sklspk.audio._audio import Audio
from sklspk.audio._recordings import NOT_SAVED
from sklspk.recognizers._reach import is_search, unwrap


def _recording(audio: Audio, needed_by: str | None) -> str:
    if audio.path and repr(audio) == repr(Audio.from_file(audio.path, session=audio.session)):
        return audio.path
    if needed_by:
        raise ValueError(
            f"{needed_by} plays recordings from memory whenever the model scores, and a model file "
            "holds no recordings. Write them out with Audio.write, and pass their paths."
        )
    return NOT_SAVED


def portable(value: Any, needed_by: str | None = None) -> Any:
    """The value with searches as their best estimators, and paths and ``Audio`` as text."""
    if isinstance(value, Audio):
        return _recording(value, needed_by)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if type(value) in (list, tuple):
        return type(value)(portable(item, needed_by) for item in value)
    if isinstance(value, dict):
        return {key: portable(item, needed_by) for key, item in value.items()}
    if (
        isinstance(value, np.ndarray)
        and value.dtype == object
        and isinstance(value.flat[0] if value.size else 0, Audio)
    ):
        return portable(list(value), needed_by)
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return value
    if isinstance(value, FrozenEstimator):
        return FrozenEstimator(portable(value.estimator))
    if is_search(value) and hasattr(value, "cv_results_"):
        return portable(unwrap(value))
    plays = getattr(value, "when", None) == "always" and hasattr(value, "seed_")
    other, state = copy.copy(value), dict(vars(value))
    if state.get("cohort") is not None and "cohort_" in state:
        state["cohort"] = NOT_SAVED  # it is modelled in cohort_
    if "cache_dir" in state:  # it belongs to one machine
        state["cache_dir"] = None
    vars(other).update(portable(state, type(value).__name__ if plays else None))
    return other
