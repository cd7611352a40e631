"""How kernels are compiled."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.extending import is_jitted

from sklspk.kernels import _lanes

f32 = np.float32


def _stamp(func: FunctionType) -> str:
    """Changes with all that is compiled into a kernel from other files, which numba overlooks."""
    borrowed = [
        (name, value.py_func.__qualname__ if is_jitted(value) else repr(value))
        for name, value in func.__globals__.items()
        if isinstance(value, int | float | np.number)
        or (is_jitted(value) and value.__module__ != func.__module__)
    ]
    digest = hashlib.sha256(ascii(borrowed).encode())
    for module in (func.__module__, __name__, _lanes.__name__):
        digest.update(_source(module))
    return digest.hexdigest()[:12]


@cache
def _source(module: str) -> bytes:
    try:
        return inspect.getsource(sys.modules[module]).encode()
    except (OSError, TypeError, KeyError):  # typed at a prompt, where numba caches nothing either
        return b""


def kernel(func: Callable[..., Any]) -> Callable[..., Any]:
    """Compile ``func`` on first use, without the GIL, and cache it on disk where possible."""
    options = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    func.__qualname__ += f"_{_stamp(cast(FunctionType, func))}"  # which names the cache's files
    try:
        return numba.njit(cache=True, **options)(func)
    except RuntimeError:  # neither the install nor the home folder is writable
        return numba.njit(**options)(func)
