"""A folder of features that any number of processes may share, with no lock.

A task writes its rows one after another into a pack of raw float32. Once the pack is complete, a
small pointer file, named by the row's key, says where in it each row lies.
"""

import json
import uuid
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sklspk._utils.files import replacing
from sklspk._utils.mapped import mapped_array
from sklspk._utils.parallel import parallel_map
from sklspk.audio._audio import Audio
from sklspk.base._cache_keys import digest
from sklspk.base._stage import map_rows, on_row

_PACKS_A_CALL = 32
_FEWEST_IN_PACK = 4


def _pointer(folder: Path, key: str) -> Path:
    return folder / "rows" / key[:2] / key[2:]


def _load(folder: Path, key: str | None) -> np.ndarray | None:
    if key is None:
        return None
    try:
        pack, start, shape = json.loads(_pointer(folder, key).read_bytes())
        return mapped_array(str(folder / "packs" / Path(pack).name), start, shape)
    except (OSError, ValueError, TypeError):  # absent or damaged: it is computed again
        return None


def _fill_pack(stage: Any, folder: Path, jobs: list[tuple[int, Audio, str]]) -> None:
    pack, places, start = f"{uuid.uuid4().hex}.f32", {}, 0
    with replacing(folder / "packs" / pack) as draft, open(draft, "wb") as file:
        for row, audio, key in jobs:
            features = on_row(stage._featurize_row, stage._name, (row, audio))
            file.write(np.ascontiguousarray(features).data)
            places[key], start = (pack, start, features.shape), start + features.size
    for key, place in places.items():
        _pointer(folder, key).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_pointer(folder, key)) as draft:
            draft.write_text(json.dumps(place))


def cached_features(stage: Any, rows: list[Audio]) -> list[np.ndarray]:
    """A featurizer's result for each row, from its ``cache_dir`` wherever that has it."""
    folder, settings = Path(stage.cache_dir).expanduser().resolve(), digest(stage)
    keys = list(map_rows(lambda audio: settings and digest([settings, audio]), rows, stage._name))
    found = [_load(folder, key) for key in keys]
    lacking = {
        key: (row, rows[row], key) for row, key in enumerate(keys) if key and found[row] is None
    }
    if jobs := list(lacking.values()):
        (folder / "packs").mkdir(parents=True, exist_ok=True)
    size = max(_FEWEST_IN_PACK, -(-len(jobs) // _PACKS_A_CALL))
    packs = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    progress = stage._name if getattr(stage, "verbose", False) else None
    task = partial(_fill_pack, stage, folder)
    list(
        parallel_map(
            task, packs, n_jobs=getattr(stage, "n_jobs", 1), progress=progress, largest_batch=1
        )
    )
    found = [
        _load(folder, key) if one is None else one for key, one in zip(keys, found, strict=True)
    ]
    return [
        on_row(stage._featurize_row, stage._name, (row, rows[row])) if one is None else one
        for row, one in enumerate(found)
    ]
