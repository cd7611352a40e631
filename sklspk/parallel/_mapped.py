"""Arrays that lie in files of float32, mapped into memory."""

import os
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

_MOST_OPEN = 200  # each map holds a file descriptor, of which a process may get only 256
_open_files: WeakValueDictionary[str, np.memmap] = WeakValueDictionary()


def mapped_array(path: str, start: int, shape: tuple[int, ...]) -> np.ndarray:
    """A read-only array from the value ``start`` on. Arrays of one file share its map."""
    size = int(np.prod(shape))
    if (whole := _open_files.get(path)) is None:
        if len(_open_files) >= _MOST_OPEN:
            return np.fromfile(path, np.float32, size, offset=4 * start).reshape(shape)
        whole = _open_files[path] = np.memmap(path, np.float32, "r")
    return whole[start : start + size].reshape(shape)


class _Reference:
    def __init__(self, *place: object) -> None:
        self.place = place

    def __reduce__(self) -> tuple[object, ...]:
        return mapped_array, self.place


def by_reference(value: object) -> object:
    """Nested lists and tuples, in which mapped arrays pickle as their place in the file."""
    if type(value) is list or type(value) is tuple:
        return type(value)(map(by_reference, value))
    if not (
        isinstance(value, np.ndarray) and value.dtype == np.float32 and value.flags.c_contiguous
    ):
        return value
    whole: Any = value
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    path = os.fspath(getattr(whole, "filename", None) or "")
    if id(_open_files.get(path)) != id(whole):
        return value
    return _Reference(path, (value.ctypes.data - whole.ctypes.data) // 4, value.shape)
