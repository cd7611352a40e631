"""The three kinds of X (audio, frames and vectors) and how each is recognised and checked."""

import os
from typing import Any

import numpy as np
from scipy.sparse import issparse

from sklspk.audio import Audio
from sklspk.composition import MemberBatch
from sklspk.typing import Kind, Rows

_WRAP = "Wrap NumPy clips with sklspk.as_audio(arrays, sample_rate): a rate is never guessed."
_FEATURIZE = "Put a featurizer, such as MFCCFeaturizer or SubbandFeaturizer, before it."
_EMBED = "a step from frames to vectors, such as IVectorExtractor, before it."
_REMEDIES = {
    ("audio", "frames"): f"It belongs before the featurizer. If these are samples: {_WRAP}",
    ("audio", "vectors"): _WRAP,
    ("frames", "audio"): _FEATURIZE,
    ("frames", "vectors"): (
        "Each row must be an array (n_frames, n_features), as a featurizer gives; for one "
        "utterance, pass [frames]. If these are samples, wrap them with as_audio and add a "
        "featurizer, such as MFCCFeaturizer."
    ),
    ("vectors", "audio"): f"Put a featurizer, such as MFCCFeaturizer, and {_EMBED}",
    ("vectors", "frames"): f"Put {_EMBED}",
}
_DESCRIPTIONS = {
    "audio": "audio (paths or Audio objects)",
    "frames": "frames (a 2-D array for each row)",
    "vectors": "vectors (bare arrays of numbers)",
}


def is_recording(item: object) -> bool:
    return isinstance(item, Audio | str | os.PathLike)


def _unwrap_column(X: Rows) -> Rows:
    """A table with one column of objects, as pandas and ColumnTransformer give, is that column."""
    if getattr(X, "shape", ())[1:] == (1,) and not issparse(X):
        array = np.asarray(X)
        if array.dtype.kind in "OU":
            return array[:, 0]
    return X


def as_rows(X: Rows, stage: str) -> list[Any]:
    """The rows of X as a list, by position."""
    if is_recording(X):
        shown = "audio" if isinstance(X, Audio) else repr(str(X))
        raise ValueError(
            f"{stage} takes a list of recordings, not a single one: pass [{shown}]. "
            "For a folder, pass sklspk.datasets.load_folder(folder).data."
        )
    if isinstance(X, dict) or not hasattr(X, "__len__") or issparse(X):
        raise ValueError(
            f"{stage} takes a list, array or Series with one utterance in each row, not a "
            f"{type(X).__name__}. Of a corpus, pass its .data."
        )
    X = _unwrap_column(X)
    rows = list(np.asarray(X) if hasattr(X, "columns") else X)
    if not rows:
        raise ValueError(f"{stage} got no rows. Pass at least one utterance.")
    return rows


def indexable(X: Rows, stage: str) -> Rows:
    """X in a form that can be indexed by position, whatever its kind."""
    if isinstance(X, MemberBatch):
        return X
    return np.asarray(X) if hasattr(X, "shape") and kind_of(X) == "vectors" else as_rows(X, stage)


def kind_of(X: Rows) -> Kind:
    """Which kind X is, judged by its first row."""
    if isinstance(X, MemberBatch):
        return kind_of(X.parts[0])
    X = _unwrap_column(X)
    if is_recording(X):
        return "audio"
    if len(getattr(X, "shape", ())) == 2 or not hasattr(X, "__iter__"):
        return "vectors"
    first = next(iter(X), 0)
    if is_recording(first):
        return "audio"
    return "frames" if np.ndim(first) == 2 else "vectors"


def require_kind(X: Rows, wanted: Kind, stage: str) -> None:
    if (got := kind_of(X)) == wanted:
        return
    if wanted == "audio" and hasattr(X, "columns"):
        raise ValueError(f"{stage} takes one column of paths or Audio, such as X['path'].")
    raise ValueError(
        f"{stage} takes {_DESCRIPTIONS[wanted]} but got {_DESCRIPTIONS[got]}. "
        + _REMEDIES[wanted, got]
    )


def check_audio(X: Rows, stage: str) -> list[Audio]:
    """The rows of X as ``Audio``, without opening any file."""
    rows = as_rows(X, stage)
    if hasattr(X, "columns") or not any(map(is_recording, rows)):
        require_kind(X, "audio", stage)
    for index, row in enumerate(rows):
        if not is_recording(row):
            got = "an array" if np.ndim(row) else repr(row)
            raise ValueError(f"{stage}, row {index}: got {got}, not a path or Audio. {_WRAP}")
    return [row if isinstance(row, Audio) else Audio.from_file(row) for row in rows]


def check_frames(X: Rows, stage: str, n_features: int | None = None) -> list[np.ndarray]:
    """The rows of X as finite float32 arrays ``(n_frames, n_features)``."""
    require_kind(X if is_recording(X) else as_rows(X, stage), "frames", stage)
    rows = []
    for index, row in enumerate(as_rows(X, stage)):
        frames = np.ascontiguousarray(row, dtype=np.float32)
        if frames.ndim != 2 or not frames.size:
            raise ValueError(
                f"{stage}, row {index}: frames shaped {frames.shape} are empty or not "
                "(n_frames, n_features). Remove the row."
            )
        n_features = n_features or frames.shape[1]
        if frames.shape[1] != n_features:
            raise ValueError(
                f"{stage}, row {index}: the frames have {frames.shape[1]} features, not "
                f"{n_features}. Use one featurizer, with the same settings, throughout."
            )
        if not np.isfinite(frames).all():
            raise ValueError(
                f"{stage}, row {index}: the frames hold NaN or infinity. Check the featurizer."
            )
        rows.append(frames)
    return rows
