"""``load_kaldi``."""

import os
from pathlib import Path

import pandas as pd
from sklearn.utils import Bunch

from sklspk.audio import Audio
from sklspk.datasets._corpus import as_corpus
from sklspk.datasets._kaldi_commands import Source, parse_source
from sklspk.datasets._table import read_text
from sklspk.typing import FilePath
from sklspk.utils import located


def _entries(path: Path, n_values: tuple[int, ...] = ()) -> dict[str, tuple[str, str]]:
    """Each key's place in the file, and the rest of its line."""
    entries: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (fields := line.strip().split(maxsplit=1)):
            continue
        place = f"{path}, line {number}"
        if fields[0] in entries:
            raise ValueError(f"{place}: {fields[0]!r} is listed twice. Remove one.")
        if len(fields) < 2 or (n_values and len(fields[1].split()) not in n_values):
            raise ValueError(f"{place}: {line.strip()!r} has the wrong number of fields.")
        entries[fields[0]] = place, fields[1]
    return entries


def _source(text: str, root: Path) -> Source:
    source = parse_source(text)
    source = source._replace(path=os.path.abspath(root / source.path))
    if source.rate and source.rate != Audio.from_file(source.path).sample_rate:
        raise ValueError(
            f"the command resamples to {source.rate} Hz, and commands are never run. List the "
            f"plain file, and give the featurizer sample_rate={source.rate}."
        )
    return source


def load_kaldi(folder: FilePath, *, root: FilePath = ".") -> Bunch:
    """List the utterances of a Kaldi data folder: ``wav.scp``, ``utt2spk`` and any ``segments``.

    No command is run. Lines of ``sph2pipe``, ``flac``, ``sox`` and ``ffmpeg`` that only decode a
    file or pick a channel are understood, and the others refused. Each recording is a session.

    Parameters
    ----------
    folder : path
    root : path
        What relative paths start from: as in Kaldi, the working folder by default.

    Returns
    -------
    Bunch
        As for :func:`load_folder`. ``frame`` has the utterance ids in ``id``.
    """
    folder, sources = Path(folder).expanduser(), {}
    recordings = _entries(folder / "wav.scp")
    for name, (place, text) in recordings.items():
        with located(place):
            sources[name] = _source(text, Path(root).expanduser())
    speakers = _entries(folder / "utt2spk", (1,))
    utterances = {name: (place, f"{name} 0 -1") for name, (place, _) in recordings.items()}
    if (folder / "segments").exists():
        utterances = _entries(folder / "segments", (3, 4))
    for name in speakers.keys() - utterances.keys():
        raise ValueError(f"{speakers[name][0]}: {name!r} has no audio. Add it, or remove the line.")
    if not utterances:
        raise ValueError(f"{folder} lists no utterances.")
    rows, records = [], []
    for name, (place, text) in utterances.items():
        recording, first, last, *channel = text.split()
        with located(place):
            if recording not in sources or name not in speakers:
                lacking = (
                    f"{name!r} is not in utt2spk"
                    if recording in sources
                    else f"{recording!r} is not in wav.scp"
                )
                raise ValueError(f"{lacking}. Add it, or remove the line.")
            path, side, _ = sources[recording]
            side = int(channel[0]) if channel and side is None else side
            start, end, speaker = (
                float(first),
                None if float(last) == -1 else float(last),
                speakers[name][1],
            )
            rows.append(
                Audio.from_file(
                    path, start=start, end=end, channel=side, session=f"{speaker}/{recording}"
                )
            )
        records.append((name, path, speaker, recording, start, end, side))
    columns = ["id", "path", "speaker", "session", "start", "end", "channel"]
    return as_corpus(pd.DataFrame(records, columns=columns), rows)
