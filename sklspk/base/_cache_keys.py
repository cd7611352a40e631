"""Everything that a row's features depend on, as a digest."""

import hashlib
import os
import re
import sys
import types
from functools import partial
from typing import Any

import numpy as np

from sklspk import __version__
from sklspk.audio._audio import Audio
from sklspk.audio._files import file_stamp

_IRRELEVANT = re.compile(
    r"n_jobs|verbose|cache_dir|when|corrupted_in_fit_|_(parent_callback|skl|metadata).*"
)


class UncacheableError(TypeError):
    """Something is of a type whose changes cannot be followed."""


def _describe_code(code: types.CodeType) -> Any:
    constants = (
        _describe_code(c) if isinstance(c, types.CodeType) else repr(c) for c in code.co_consts
    )
    return code.co_code, code.co_names, *constants


def _global_names(code: types.CodeType) -> list[str]:
    inner = (_global_names(c) for c in code.co_consts if isinstance(c, types.CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _release(thing: Any) -> str | None:
    """The version of the package that a class or function comes from; None for the user's own."""
    package = (getattr(thing, "__module__", None) or "builtins").partition(".")[0]
    if package in sys.stdlib_module_names:
        return sys.version
    return getattr(sys.modules.get(package), "__version__", None)


def _describe_callable(thing: Any) -> Any:
    name = getattr(thing, "__module__", None), thing.__name__, _release(thing)
    if isinstance(thing, type):
        own = (item for base in thing.__mro__ if not _release(base) for item in vars(base).items())
        members = {
            key: getattr(x, "__func__", x)
            for key, x in own
            if not key.startswith(("__", "_abc", "set_", "_sklearn"))
        }
        return name, describe({key: x for key, x in members.items() if not isinstance(x, property)})
    if not isinstance(thing, types.FunctionType) or (_release(thing) and not thing.__closure__):
        return name
    cells = zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True)
    seen = {key: cell.cell_contents for key, cell in cells if key != "__class__"}
    seen |= {
        key: thing.__globals__[key]
        for key in _global_names(thing.__code__)
        if key in thing.__globals__
    }
    return (
        name,
        _describe_code(thing.__code__),
        describe([seen, thing.__defaults__, thing.__kwdefaults__]),
    )


def describe(value: Any) -> Any:
    """Nested tuples of plain values, which differ whenever ``value`` would behave differently."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic | os.PathLike):
        return value
    if isinstance(value, Audio):
        return describe([value._source, value._steps]), value.path and file_stamp(value.path)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return (
            value.dtype.str,
            value.shape,
            hashlib.sha256(np.ascontiguousarray(value).data).digest(),
        )
    if isinstance(value, list | tuple | np.ndarray):
        return type(value).__name__, *map(describe, value)
    if isinstance(value, dict):
        return tuple((key, describe(value[key])) for key in sorted(value, key=str))
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if isinstance(value, types.MethodType):
        return describe([value.__self__, value.__func__])
    if isinstance(value, types.ModuleType):
        return value.__name__
    if callable(value) and hasattr(value, "__name__"):
        return _describe_callable(value)
    if hasattr(value, "get_params"):
        state = {key: x for key, x in vars(value).items() if not _IRRELEVANT.fullmatch(key)}
        if hasattr(value, "seed_"):  # which stands for whatever generator it was drawn from
            state.pop("random_state", None)
        return describe([type(value), state])
    raise UncacheableError(type(value).__name__)


def digest(value: Any) -> str | None:
    """None if the value cannot be described, and so must never be served from a cache."""
    try:
        return hashlib.sha256(ascii((__version__, describe(value))).encode()).hexdigest()[:40]
    except (UncacheableError, RecursionError):
        return None
