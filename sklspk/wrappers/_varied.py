"""Clips as they arrive in use: of many lengths, in noise and rooms, and through narrow bands."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import make_pipeline

from sklspk.audio import Audio, flaw, has_steps, in_memory
from sklspk.base import check_audio, check_frames, distinct_rows, kind_of, map_rows
from sklspk.composition import MemberBatch, take
from sklspk.corruption import NoiseAugmenter, RIRReverberator, TelephoneChannel, apply_condition
from sklspk.speech import detect_speech
from sklspk.trials import group_rows
from sklspk.typing import Condition, Kind, Rows
from sklspk.utils import draw_seed
from sklspk.wrappers._quality_terms import FRAMES_A_SECOND, TYPICAL, qualities

_ROW_SECONDS = 4.5
_SHORTEST_SPEECH = 0.35
_TEST_SECONDS = 0.6, 7.0
_ENROLLMENT_SECONDS = 3.0, 90.0


def _conditions() -> list[tuple[Condition, float, float]]:
    """Each with its share of the tests, and of the enrollments."""
    noise = NoiseAugmenter(["white", "pink", "brown", "babble", "tonal"], (0, 25))
    # Lines that are nearly alike make impostors score highest, so they are safest to tune on.
    telephone = TelephoneChannel(["alaw", "ulaw", "alaw", "gsm"], handset_db=(0, 1))
    return [
        (None, 0.35, 0.5),
        (TelephoneChannel(None, band=(10.0, 3900.0)), 0.12, 0.15),
        (telephone, 0.13, 0.15),
        (noise, 0.25, 0.1),
        (make_pipeline(RIRReverberator(rt60=(0.1, 0.7)), noise), 0.1, 0.05),
        (make_pipeline(noise, telephone), 0.05, 0.05),
    ]


def _seconds(row: Audio | np.ndarray) -> float:
    return row.duration if isinstance(row, Audio) else len(row) / FRAMES_A_SECOND


def _part(row: Audio | np.ndarray, start: float, end: float) -> Audio | np.ndarray:
    if isinstance(row, Audio):
        return row.segment(start, end)
    return row[int(start * FRAMES_A_SECOND) : int(np.ceil(end * FRAMES_A_SECOND))]


def _pieces(row: Audio | np.ndarray) -> list[Audio | np.ndarray]:
    if (seconds := _seconds(row)) < 1.8 * _ROW_SECONDS:
        return [row]
    stretches = np.array([[0, seconds]])
    if isinstance(row, Audio):
        row = in_memory(row) if has_steps(row) else row
        stretches = detect_speech(row)
    if not len(stretches):
        return [row]
    # The cuts share out the speech equally, wherever the pauses lie.
    spoken = np.cumsum(np.diff(stretches, prepend=stretches[:, :1]).ravel())
    cuts = np.linspace(0, spoken[-1], max(1, round(spoken[-1] / _ROW_SECONDS)) + 1)
    return [_part(row, *span) for span in pairwise(np.interp(cuts, spoken, stretches.ravel()))]


def even_rows(X: Rows, y: np.ndarray, stage: str) -> tuple[Rows, np.ndarray]:
    """X without repeats and with long rows cut into utterances; and the row that each came from."""
    if (kind := kind_of(X)) == "vectors" or isinstance(X, MemberBatch):
        return X, np.arange(len(X))
    rows: list[Any] = check_audio(X, stage) if kind == "audio" else check_frames(X, stage)
    cut = list(map_rows(_pieces, rows, stage))
    kept = distinct_rows(rows, np.unique(y, return_inverse=True)[1])
    return [piece for row in kept for piece in cut[row]], np.repeat(
        kept, [len(cut[i]) for i in kept]
    )


def _log_uniform(ends: tuple[float, float], rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(ends))))


def _crop(row: Audio | np.ndarray, seconds: float, rng: np.random.Generator) -> Audio | np.ndarray:
    if (spare := _seconds(row) - seconds) <= 0:
        return row
    start = rng.uniform(0, spare)
    return _part(row, start, start + seconds)


class VariedBatch(NamedTuple):
    rows: Rows
    speakers: np.ndarray
    quality: np.ndarray


def _heard(rows: list[Any], speakers: np.ndarray, condition: Condition, seed: int) -> VariedBatch:
    """Under the condition, decoded, and without the rows that are left with too little speech."""
    if isinstance(rows[0], Audio):
        usable = np.flatnonzero([not flaw(row.samples) for row in rows])
        rows, speakers = [rows[i] for i in usable], speakers[usable]
        rows = (
            [in_memory(row) for row in apply_condition(condition, rows, seed=seed)] if rows else []
        )
    quality = qualities(rows, "Simulating conditions") if rows else np.zeros((0, len(TYPICAL)))
    kept = np.flatnonzero(quality[:, 0] >= _SHORTEST_SPEECH)
    return VariedBatch(take(rows, kept), speakers[kept], quality[kept])


def _draws(
    kind: Kind, count: int, side: int, rng: np.random.Generator
) -> list[tuple[Condition, np.ndarray]]:
    """Each condition with the numbers, below ``count``, that get it."""
    if kind != "audio":
        return [(None, np.arange(count))]
    conditions, *shares = zip(*_conditions(), strict=True)
    edges = np.rint(np.cumsum(shares[side]) * count).astype(int)
    groups = np.split(rng.permutation(count), edges[:-1])
    return [(one, group) for one, group in zip(conditions, groups, strict=True) if len(group)]


def varied_tests(
    X: Rows, y: np.ndarray, picks: np.ndarray, rng: np.random.Generator
) -> Iterator[VariedBatch]:
    """A random crop of each picked row, in a batch for each condition."""
    for condition, group in _draws(kind_of(X), len(picks), 0, rng):
        rows = [_crop(X[i], _log_uniform(_TEST_SECONDS, rng), rng) for i in picks[group]]
        if len((batch := _heard(rows, y[picks[group]], condition, draw_seed(rng))).rows):
            yield batch


def varied_enrollments(X: Rows, y: np.ndarray, rng: np.random.Generator) -> Iterator[VariedBatch]:
    """Each speaker with a random amount of their speech, under one condition; a batch for each."""
    speakers = group_rows(np.unique(y, return_inverse=True)[1])
    for condition, group in _draws(kind_of(X), len(speakers), 1, rng):
        picks = []
        for own in (speakers[i] for i in group):
            wanted = _log_uniform(_ENROLLMENT_SECONDS, rng)
            picks += list(
                own[: 1 + np.searchsorted(np.cumsum([_seconds(X[i]) for i in own[:100]]), wanted)]
            )
        if len((batch := _heard([X[i] for i in picks], y[picks], condition, draw_seed(rng))).rows):
            yield batch
