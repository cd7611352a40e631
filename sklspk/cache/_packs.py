"""A folder of features that any number of processes may share, with no lock.

A task writes its rows one after another into a pack of raw float32. Once the pack is complete, a
small pointer file, named by the row's key, says where in it each row lies, and holds the row's
checksum: after a power cut, a pack may have its full length and be all zeros.
"""

import json
import uuid
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from sklspk.parallel import mapped_array, parallel_map
from sklspk.typing import FilePath
from sklspk.utils import replacing

T = TypeVar("T")

_PACKS_A_CALL = 32
_FEWEST_IN_PACK = 4


def _pointer(folder: Path, key: str) -> Path:
    return folder / "rows" / key[:2] / key[2:]


def _checksum(key: str, features: np.ndarray) -> int:
    return zlib.crc32(features.data, zlib.crc32(f"{key}{features.shape}".encode()))


def _load(folder: Path, key: str | None) -> np.ndarray | None:
    """None if the row is absent or damaged, and so must be computed."""
    if key is None:
        return None
    try:
        pack, start, shape, checksum = json.loads(_pointer(folder, key).read_bytes())
        features = mapped_array(str(folder / "packs" / Path(pack).name), start, shape)
    except (OSError, ValueError, TypeError):
        return None
    return features if _checksum(key, features) == checksum else None


def _fill_pack(compute: Callable[[T], np.ndarray], folder: Path, jobs: list[tuple[str, T]]) -> None:
    pack, places, start = f"{uuid.uuid4().hex}.f32", {}, 0
    with replacing(folder / "packs" / pack) as draft, open(draft, "wb") as file:
        for key, item in jobs:
            features = np.ascontiguousarray(compute(item))
            file.write(features.data)
            places[key] = pack, start, features.shape, _checksum(key, features)
            start += features.size
    for key, place in places.items():
        _pointer(folder, key).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_pointer(folder, key)) as draft:
            draft.write_text(json.dumps(place))


def cached_map(
    compute: Callable[[T], np.ndarray],
    items: Sequence[T],
    keys: Sequence[str | None],
    folder: FilePath,
    *,
    n_jobs: int | None = 1,
    progress: str | None = None,
) -> list[np.ndarray]:
    """``compute(item)``, as float32, from the folder if it has the key. None is never cached."""
    folder = Path(folder).expanduser().resolve()
    spread = partial(parallel_map, n_jobs=n_jobs, progress=progress)
    found = {row: one for row, key in enumerate(keys) if (one := _load(folder, key)) is not None}
    if jobs := list(
        {key: items[row] for row, key in enumerate(keys) if key and row not in found}.items()
    ):
        (folder / "packs").mkdir(parents=True, exist_ok=True)
        size = max(_FEWEST_IN_PACK, -(-len(jobs) // _PACKS_A_CALL))
        packs = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        list(spread(partial(_fill_pack, compute, folder), packs, largest_batch=1))
    for row, key in enumerate(keys):
        if row not in found and (one := _load(folder, key)) is not None:
            found[row] = one
    rest = [row for row in range(len(items)) if row not in found]
    found |= zip(rest, spread(compute, [items[row] for row in rest]), strict=True)
    return [found[row] for row in range(len(items))]
