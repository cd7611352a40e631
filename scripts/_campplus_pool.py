"""Vectors of the background speakers under simulated conditions, for fit_campplus_tuning.py."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import make_pipeline

from sklspk import Audio, NoiseAugmenter, RIRReverberator, TelephoneChannel
from sklspk.corruption import apply_condition
from sklspk.datasets import load_manifest
from sklspk.speech import measure_quality
from sklspk.trials import count_sessions, enrollment_rows, read_sessions, spread_sample

N_TESTS = 2600
N_LONE_SPEAKERS = 70


class Clips(NamedTuple):
    vectors: np.ndarray  # (n, 1 + n_copies, D)
    quality: np.ndarray
    speakers: np.ndarray


def conditions(data: Path) -> list:
    """Clean speech first, and then ever worse."""
    noise = NoiseAugmenter([data / "noise/train", *["white", "pink"] * 3], (-5, 20))
    rooms = RIRReverberator(data / "rir/train", channel=0), RIRReverberator()
    telephone = TelephoneChannel(["alaw", "ulaw", "gsm"], handset_db=(0, 2))
    return [
        None,
        TelephoneChannel([None, "ulaw", "gsm"], band=(150.0, 3800.0)),
        telephone,
        noise,
        *(make_pipeline(room, noise) for room in rooms),
        make_pipeline(NoiseAugmenter(data / "noise/train", (10, 30)), telephone),
    ]


def crop(row: Audio, seconds: float, rng: np.random.Generator) -> Audio:
    start = rng.uniform(0, max(0, row.duration - seconds))
    return row.segment(start, min(row.duration, start + seconds))


def clips(embedder, rows, speakers, condition, copies, seed: int) -> Clips:
    heard = [Audio(x.samples, x.sample_rate) for x in apply_condition(condition, rows, seed=seed)]
    quality = np.array([measure_quality(row) for row in heard])
    kept = quality[:, 0] >= 0.3
    heard = list(np.array(heard)[kept])
    versions = [heard, *(apply_condition(one, heard, seed=seed + 1) for one in copies)]
    vectors = np.stack([embedder.fit_transform(version) for version in versions], axis=1)
    return Clips(vectors, quality[kept], np.asarray(speakers)[kept])


def pool(data: Path, embedder, copies: list) -> tuple[list[Clips], Clips]:
    """Enrollments, each of one speaker under one condition; and tests from other sessions."""
    corpus, rng = load_manifest(data / "verify.csv"), np.random.default_rng(0)
    background = (corpus.frame["role"] == "background").to_numpy()
    X, y, channels = corpus.data[background], corpus.target[background], conditions(data)
    sessions = read_sessions(X, None, "The pool")
    is_first = enrollment_rows(y, sessions)
    lone = [rows for rows, count in zip(*count_sessions(y, sessions), strict=True) if count == 1]
    sources = [np.flatnonzero(is_first & (y == name)) for name in np.unique(y[is_first])]
    plans = [(rows, 0, 6, 6.0) for rows in sources]
    plans += [(rows, 1 + i % 2, 3, 6.0) for i, rows in enumerate(sources)]
    plans += [(rows, (0, 3, 0, 2, 4, 0, 1, 5)[i % 8], 5, 1.2) for i, rows in enumerate(sources)]
    plans += [(rows, 3 + i % 4, 2, 3.0) for i, rows in enumerate(sources)]
    plans += [
        (rows, (0, 0, 1, 0, 2)[i % 5], 2, 6.0) for i, rows in enumerate(lone[:N_LONE_SPEAKERS])
    ]
    enrollments = []
    for seed, (rows, channel, count, seconds) in enumerate(plans):
        picks = rng.permutation(rows)[:count]
        pieces = [crop(X[i], seconds * rng.uniform(0.6, 1), rng) for i in picks]
        enrollments.append(clips(embedder, pieces, y[picks], channels[channel], copies, 2 * seed))

    later = np.flatnonzero(~is_first & np.isin(y, y[is_first]))
    others = np.concatenate(lone[N_LONE_SPEAKERS:])
    picks = np.r_[
        np.resize(later[spread_sample(y[later], N_TESTS)], N_TESTS * 3 // 4),
        others[spread_sample(y[others], N_TESTS // 4)],
    ]
    drawn = rng.choice(len(channels), len(picks), p=[0.3, 0.12, 0.13, 0.17, 0.12, 0.11, 0.05])
    tests = []
    for number, channel in enumerate(channels):
        own = picks[drawn == number]
        pieces = [crop(X[i], 0.5 * 14 ** rng.random(), rng) for i in own]
        tests.append(clips(embedder, pieces, y[own], channel, [], 10_000 + number))
    return enrollments, Clips(*map(np.concatenate, zip(*tests, strict=True)))
