"""Seeds are plain integers, derived by hashing. Nothing reads NumPy's global state."""

import hashlib
from numbers import Integral
from typing import TypeAlias

import numpy as np

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def draw_seed(random_state: RandomState) -> int:
    """The integer itself, a draw from a generator, or fresh entropy for None."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    if isinstance(random_state, Integral) and random_state >= 0:
        return int(random_state)
    raise ValueError(
        "random_state must be None, a non-negative integer or a NumPy generator; "
        f"got {random_state!r}."
    )


def mix_seeds(*parts: int | float | str | bytes | None) -> int:
    """A 63-bit seed that changes with every part, and is the same in every process."""
    digest = hashlib.blake2b(digest_size=8)
    for part in parts:
        digest.update((part if isinstance(part, bytes) else ascii(part).encode()) + b"\0")
    return int.from_bytes(digest.digest()) >> 1
