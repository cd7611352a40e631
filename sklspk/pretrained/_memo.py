"""The latest vectors of this process, so that clones and wrappers run a network once a clip."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

import numpy as np

_MOST_BYTES = 64 << 20
_BYTES_OF_AN_ENTRY = 400  # besides its vector


class Memo:
    """Drops what was used longest ago. A thread waits for a key that another is working on."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._bytes = most_bytes, 0
        self._vectors: OrderedDict[Hashable, np.ndarray] = OrderedDict()
        self._under_way: set[Hashable] = set()
        self._changed = threading.Condition()

    def get(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        with self._changed:
            self._changed.wait_for(lambda: key not in self._under_way)
            if key in self._vectors:
                self._vectors.move_to_end(key)
                return self._vectors[key].copy()
            self._under_way.add(key)
        try:
            vector = compute()
            self._keep(key, vector.copy())
            return vector
        finally:
            with self._changed:
                self._under_way.remove(key)
                self._changed.notify_all()

    def _keep(self, key: Hashable, vector: np.ndarray) -> None:
        with self._changed:
            self._vectors[key] = vector
            self._bytes += vector.nbytes + _BYTES_OF_AN_ENTRY
            while self._bytes > self._most_bytes:
                self._bytes -= self._vectors.popitem(last=False)[1].nbytes + _BYTES_OF_AN_ENTRY

    def clear(self) -> None:
        with self._changed:
            self._vectors.clear()
            self._bytes = 0


vectors = Memo(_MOST_BYTES)


def forget_vectors() -> None:
    """Drop the vectors that ``OnnxEmbedder`` keeps in this process's memory."""
    vectors.clear()
