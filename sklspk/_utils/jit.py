"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

f32 = np.float32


def kernel(func: Callable[..., Any]) -> Callable[..., Any]:
    """Compile ``func`` on first use, without the GIL, and cache it on disk where possible."""
    options = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(func)
    except RuntimeError:  # neither the install nor the home folder is writable
        return numba.njit(**options)(func)
