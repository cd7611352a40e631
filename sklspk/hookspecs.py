"""The hooks that a plugin may implement, each marked with ``@sklspk.hookimpl``."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import numpy as np

hookspec = pluggy.HookspecMarker("sklspk")
hookimpl = pluggy.HookimplMarker("sklspk")


@hookspec
def sklspk_estimators() -> Iterable[type] | None:
    """Return estimator classes, which ``all_estimators()`` then lists by class name."""


@hookspec(firstresult=True)
def sklspk_read_audio(path: Path) -> tuple[np.ndarray, int] | None:
    """Decode a whole file that libsndfile cannot open, or return None if it is not your format.

    Return the samples, shaped ``(n,)`` or ``(n, n_channels)``, and their rate in Hz. Floats are
    on the ±1 scale, and integers are scaled by their dtype.
    """
