"""Everything that a row's features depend on, as a digest."""

import hashlib
import os
import re
import sys
import types
from dataclasses import is_dataclass
from functools import partial

import numpy as np

from sklspk import __version__
from sklspk.audio import Audio, recipe

_IRRELEVANT = re.compile(
    r"n_jobs|verbose|cache_dir|when|corrupted_in_fit_|_(parent_callback|skl|metadata).*"
)


class UncacheableError(TypeError):
    """Something declares no key, so its changes cannot be followed."""


def _code_key(code: type | types.FunctionType) -> object:
    """A class's or function's name, with its own ``cache_version`` or else its package's."""
    package = code.__module__.partition(".")[0]
    if (version := vars(code).get("cache_version")) is not None:
        return code.__module__, code.__qualname__, _describe(version)
    if package in sys.stdlib_module_names:
        return code.__module__, code.__qualname__
    version = getattr(sys.modules.get(package), "__version__", None)
    if version is None or "<" in code.__qualname__:  # a local one may close over anything
        raise UncacheableError(code.__qualname__)
    return code.__module__, code.__qualname__, str(version)


def _describe(value: object) -> object:
    """Nested tuples of plain values, which differ whenever ``value`` would behave differently."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic | os.PathLike):
        return value
    if isinstance(value, Audio) and (parts := recipe(value)):
        return _describe(parts)
    if isinstance(value, np.ndarray) and value.dtype != object:
        content = hashlib.sha256(np.ascontiguousarray(value).data).digest()
        return value.dtype.str, value.shape, content
    if isinstance(value, list | tuple | np.ndarray):
        return type(value).__name__, *map(_describe, value)
    if isinstance(value, dict):
        return tuple((key, _describe(value[key])) for key in sorted(value, key=str))
    if is_dataclass(value) and not isinstance(value, type):
        return _code_key(type(value)), _describe(vars(value))
    if isinstance(value, partial):
        return _describe([value.func, value.args, value.keywords])
    if isinstance(value, types.MethodType):
        return _describe(value.__self__), value.__name__
    if isinstance(value, types.FunctionType):
        return _code_key(value)
    if hasattr(value, "get_params") and not isinstance(value, type):
        state = {key: x for key, x in vars(value).items() if not _IRRELEVANT.fullmatch(key)}
        if hasattr(value, "seed_"):  # which stands for whatever generator it was drawn from
            state.pop("random_state", None)
        return *map(_code_key, type(value).__mro__), _describe(state)
    raise UncacheableError(type(value).__name__)


def digest(value: object) -> str | None:
    """None if some part of the value declares no key, and so must never be served from a cache."""
    try:
        return hashlib.sha256(ascii((__version__, _describe(value))).encode()).hexdigest()[:40]
    except (UncacheableError, RecursionError):
        return None
