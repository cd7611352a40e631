"""``load_manifest``."""

import math
import os
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from sklspk.audio import Audio
from sklspk.datasets._corpus import as_corpus, unique_sessions
from sklspk.datasets._table import aliases_of, parse_numbers, parse_table, read_text
from sklspk.typing import FilePath
from sklspk.utils import located

_ALIASES = aliases_of(
    path=["file", "filename", "file_name", "filepath", "file_path", "audio_filepath"],
    speaker=["speaker_id", "spk", "spk_id"],
    session=["session_id"],
    start=["start_time", "start_(s)"],
    end=["end_time", "end_(s)", "stop"],
    channel=[],
    id=["utt_id", "utterance_id"],
)
_SIDES = {"a": "0", "b": "1", "l": "0", "r": "1", "left": "0", "right": "1"}


def load_manifest(path: FilePath, *, root: FilePath | None = None) -> Bunch:
    """List the recordings of a CSV or TSV table in UTF-8. None is opened.

    The columns ``path`` and ``speaker`` are required. ``start`` and ``end`` (seconds) cut a
    segment, and ``channel`` (from 0, or A and B) picks a side of a call. Without ``session``, each
    file is a session. Other columns are kept in ``frame`` as text.

    Parameters
    ----------
    path : path
    root : path, optional
        What relative paths start from; by default the table's folder.

    Returns
    -------
    Bunch
        As for :func:`load_folder`.
    """
    path = Path(path).expanduser()
    frame = parse_table(read_text(path), path, ["path", "speaker"], _ALIASES)
    base = path.parent if root is None else Path(root).expanduser()
    for label in {"speaker", "session"} & set(frame):  # what looks the same is the same
        frame[label] = frame[label].str.normalize("NFC").str.replace("\N{NO-BREAK SPACE}", " ")
    files = frame["path"].str.replace("\\", "/")
    frame["path"] = [os.path.abspath(base / os.path.expanduser(file)) for file in files]
    frame["session"] = frame.get("session", files).mask(lambda given: given == "", files)
    if "channel" in frame:
        frame["channel"] = frame["channel"].str.lower().replace(_SIDES)
    numeric = [name for name in ("start", "end", "channel") if name in frame]
    for name in numeric:
        frame[name] = parse_numbers(frame[name], path)
    options: dict[Any, Any] = pd.DataFrame(frame[numeric]).to_dict("index")
    sessions = unique_sessions(frame["speaker"], frame["session"])
    rows = []
    for line, file, session in zip(frame.index, frame["path"], sessions, strict=True):
        given = {name: x for name, x in options.get(line, {}).items() if not math.isnan(x)}
        if given.get("channel", 0.5) % 1 == 0:
            given["channel"] = int(given["channel"])
        with located(f"{path}, line {line}"):
            rows.append(Audio.from_file(file, session=session, **given))
    return as_corpus(frame, rows)
