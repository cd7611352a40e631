"""The real recordings that benchmarks and real-speech tests use, and their test conditions."""

import os
from pathlib import Path

from sklearn.utils import Bunch

from sklspk import Audio, NoiseAugmenter
from sklspk.datasets import load_manifest

DATA = Path(os.environ.get("SKLSPK_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


def load_protocol(name: str) -> dict[str, Bunch]:
    """The rows of a protocol by role, each with ``data``, ``target`` and ``sessions``."""
    corpus = load_manifest(DATA / f"{name}.csv")
    return {
        role: Bunch(**{key: corpus[key][rows] for key in ("data", "target", "sessions")})
        for role, rows in corpus.frame.groupby("role").indices.items()
    }


def decoded(rows: list[Audio]) -> list[Audio]:
    """The rows in memory, so that several models can hear them for one decoding."""
    return [Audio(row.samples, row.sample_rate, session=row.session) for row in rows]


def noise(name: str, snr_db: float | tuple[float, float], seed: int = 0) -> NoiseAugmenter:
    """A test noise, which training never hears."""
    sources = {
        "melody": DATA / "noise/melody.flac",
        "ring": DATA / "noise/test/ring",
        "real": DATA / "noise/test",
        "white": "white",
    }
    return NoiseAugmenter(sources[name], snr_db, random_state=seed)
