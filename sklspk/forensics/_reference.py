"""Reference trials that imitate a case's channels and durations."""

from typing import NamedTuple

import numpy as np

from sklspk.audio import Audio, from_samples, read_usable, resample
from sklspk.composition import enroll, score_speakers
from sklspk.corruption import apply_condition
from sklspk.trials import count_sessions
from sklspk.typing import Condition, Estimator, Label
from sklspk.utils import located

_TRACES_A_SESSION = 8
_MOST_TRACES = 3000


class ReferenceTrials(NamedTuple):
    scores: np.ndarray  # (n_traces, n_suspects)
    trace_speakers: np.ndarray  # (n_traces,)
    suspect_speakers: np.ndarray  # (n_suspects,)
    durations: tuple[float, float]  # the median trace's and suspect's


def _cut(rows: list[Audio], seconds: float, count: int) -> list[Audio]:
    """Up to ``count`` pieces of ``seconds`` from one session; one shorter if that is all it has."""
    parts, rate = [], rows[0].sample_rate
    for row in rows:
        with located(f"population ({row})"):
            parts.append(resample(*read_usable(row), rate))
        if sum(map(len, parts)) >= seconds * rate * count:
            break
    samples, size = np.concatenate(parts), round(seconds * rate)
    pieces = (samples[i * size :][:size] for i in range(np.clip(len(samples) // size, 1, count)))
    return [from_samples(piece, rate) for piece in pieces if np.ptp(piece) > 0]


def reference_trials(
    estimator: Estimator,
    population: tuple[list[Audio], np.ndarray, np.ndarray],
    durations: tuple[float, float],
    conditions: tuple[Condition, Condition],
    seed: int,
) -> ReferenceTrials:
    """Each speaker with several sessions is a suspect in the first, and leaves traces in the rest.

    ``durations`` and ``conditions`` are the trace's, then the suspect's.
    """
    rows, speakers, sessions = population
    each = max(
        1, min(_TRACES_A_SESSION, _MOST_TRACES // len(set(zip(speakers, sessions, strict=True))))
    )
    pieces: tuple[list[Audio], list[Audio]] = [], []
    names: tuple[list[Label], list[Label]] = [], []
    for own, count in zip(*count_sessions(speakers, sessions), strict=True):
        for number, session in enumerate(np.unique(sessions[own])):
            side = int(count > 1 and number == 0)
            recordings = [rows[row] for row in own[sessions[own] == session]]
            cut = _cut(
                recordings, durations[side], 1 if side else each if count > 1 else min(each, 2)
            )
            pieces[side].extend(cut)
            names[side].extend([speakers[own[0]]] * len(cut))
    traces, suspects = (
        apply_condition(c, X, seed=seed) for c, X in zip(conditions, pieces, strict=True)
    )
    gallery = enroll(estimator, suspects, names[1])
    trace_time, suspect_time = (float(np.median([row.duration for row in X])) for X in pieces)
    return ReferenceTrials(
        score_speakers(gallery, traces),
        np.array(names[0]),
        gallery.classes_,
        (trace_time, suspect_time),
    )
