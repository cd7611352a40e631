"""Lays out a benchmark folder from a part of LibriSpeech, and any noises and room responses.

The figures will differ from ours with the speakers, but the comparisons carry over.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from sklspk import NoiseAugmenter
from sklspk.audio import find_audio_files
from sklspk.datasets import load_folder, make_speakers


def pieces(frame: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Consecutive pieces of every file, after 0.3 s of lead-in."""
    starts = frame["duration"].map(lambda total: np.arange(0.3, total - seconds, seconds))
    cut = frame.assign(start=starts).explode("start").dropna(subset="start")
    return cut.assign(end=cut["start"] + seconds).reset_index(drop=True)


def identification(frame: pd.DataFrame, seconds: float, n_train: int) -> pd.DataFrame:
    """Each speaker's longest session: its last ten pieces are tests, from files of their own."""
    parts = []
    for _, own in frame.groupby("speaker"):
        cut = pieces(
            own[own["session"] == own.groupby("session")["duration"].sum().idxmax()], seconds
        )
        test = cut.tail(min(10, len(cut) // 2))
        train = cut[~cut["path"].isin(test["path"])].head(n_train)
        parts += [train.assign(role="train"), test.assign(role="test")] * (len(train) > 0)
    return pd.concat(parts)


def verification(evaluation: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
    first = evaluation["session"] == evaluation.groupby("speaker")["session"].transform("first")
    roles = {
        "background": pieces(background, 4).groupby(["speaker", "session"]).head(15),
        "enroll": pieces(evaluation[first], 4).groupby("speaker").head(9),
        "test": pieces(evaluation[~first], 3).groupby("speaker").head(25),
    }
    return pd.concat(rows.assign(role=role) for role, rows in roles.items())


def share_out(source: Path, target: Path) -> None:
    """Link every other file into train and test, keeping the folders that name their kinds."""
    for number, path in enumerate(find_audio_files(source)):
        link = target / ("train", "test")[number % 2] / path.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.resolve())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("librispeech", "noise", "rir", "output"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    corpus = load_folder(args.librispeech.resolve())
    frame = corpus.frame.assign(duration=[audio.duration for audio in corpus.data])
    sessions = frame.groupby("speaker")["session"].nunique()
    held_out = frame["speaker"].isin(sessions.index[sessions > 1][::2][:40])
    tables = {
        "identify-short": identification(frame[held_out], 3, 8),
        "identify-long": identification(frame[held_out], 2.4, 60),
        "verify": verification(frame[held_out], frame[~held_out]),
    }
    args.output.mkdir(parents=True)
    for name, table in tables.items():
        columns = ["path", "speaker", "session", "start", "end", "role"]
        table[columns].to_csv(args.output / f"{name}.csv", index=False)
    share_out(args.noise, args.output / "noise")
    share_out(args.rir, args.output / "rir")
    tune = NoiseAugmenter("melody", noise_percent=100, random_state=0)
    tune.corrupt(make_speakers(1, 1, duration=20).data)[0].write(args.output / "noise/melody.flac")


if __name__ == "__main__":
    main()
