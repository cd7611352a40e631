"""Folds that hold out sessions or speakers, and notes on what a set of folds cannot show."""

from collections.abc import Iterable
from numbers import Integral
from typing import TypeAlias, cast

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    BaseCrossValidator,
    GroupKFold,
    GroupShuffleSplit,
    LeaveOneGroupOut,
    LeavePGroupsOut,
    StratifiedGroupKFold,
    check_cv,
)

from sklspk.trials import count_sessions, speaker_folds
from sklspk.typing import Labels
from sklspk.utils import check_count

Split: TypeAlias = tuple[np.ndarray, np.ndarray]
Folds: TypeAlias = int | BaseCrossValidator | Iterable[Split] | None

_UNKNOWN = -1
_NEED_GROUPS = (
    GroupKFold,
    GroupShuffleSplit,
    LeaveOneGroupOut,
    LeavePGroupsOut,
    StratifiedGroupKFold,
)


def _codes(labels: Iterable[object]) -> np.ndarray:
    """Numbers in sorted order, so that the order of the rows does not matter; -1 if missing."""
    return pd.factorize(pd.Series(list(labels)).map(str, na_action="ignore"), sort=True)[0]


def _splits(masks: Iterable[np.ndarray]) -> list[Split]:
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]


def _across_sessions(y: np.ndarray, sessions: np.ndarray, n_folds: int) -> list[Split]:
    """Each speaker's sessions are dealt to different folds, so some are always left to train on.

    Speakers with one session, and rows with none, only train. Unless two speakers can be tested,
    there are no folds.
    """
    known = np.flatnonzero(sessions != _UNKNOWN)
    speakers, counts = count_sessions(y[known], sessions[known])
    if (counts > 1).sum() < 2:
        return []
    n_folds, folds, dealt = min(n_folds, counts.max()), np.full(len(y), -1), 0
    for rows, count in zip(speakers, counts, strict=True):
        if count > 1:
            turns = np.unique(sessions[known[rows]], return_inverse=True)[1]
            folds[known[rows]] = (dealt + turns) % n_folds
            dealt += count
    return _splits(folds == fold for fold in range(n_folds))


def _across_speakers(y: np.ndarray, sessions: np.ndarray, n_folds: int) -> list[Split]:
    if (sessions == _UNKNOWN).all():
        sessions = np.arange(len(y))
    n_enrolled = (count_sessions(y, sessions)[1] > 1).sum()
    if n_enrolled < 4:
        raise ValueError(
            "Folds for verification need four speakers with two or more sessions each, but there "
            f"are {n_enrolled}. Add recordings from other days, or pass your own splits as cv."
        )
    return _splits(speaker_folds(y, sessions, min(n_folds, n_enrolled // 2)))


def _identification_notes(y: np.ndarray, sessions: np.ndarray, splits: list[Split]) -> list[str]:
    if (unknown := sessions == _UNKNOWN).all():
        return ["The rows name no sessions, so none were held out. The scores may be too good."]
    visits = np.where(unknown, np.nan, _codes(y) * (sessions.max() + 1) + sessions)
    shared = np.concatenate([np.isin(visits[test], visits[train]) for train, test in splits])
    notes = []
    if shared.any():
        notes.append(
            f"Sessions were not held out: {shared.sum()} of {len(shared)} tests share one with "
            "training. The scores may be too good."
        )
    if unknown.any():
        notes.append(f"{unknown.sum()} rows name no session, so theirs may not be held out.")
    return notes


def make_folds(
    rows: np.ndarray, y: np.ndarray, cv: Folds, groups: Labels | None, *, verification: bool
) -> tuple[list[Split], list[str]]:
    """The splits, and sentences on whatever makes their scores less than they seem."""
    sessions, splits, notes = _codes(row.session for row in rows), [], []
    has_sessions = (sessions != _UNKNOWN).any()
    if cv is None or isinstance(cv, Integral):
        check_count("cv", cv, 2, also=[None])
        cv = cast(int, cv or 5)
        if groups is not None:
            cv = GroupKFold(cv) if verification else StratifiedGroupKFold(cv)
        else:
            splits = (_across_speakers if verification else _across_sessions)(y, sessions, cv)
    elif groups is None and isinstance(cv, _NEED_GROUPS) and (verification or has_sessions):
        groups = y if verification else sessions
    if not splits:
        splits = list(check_cv(cv, y, classifier=True).split(rows, y, groups))
    elif untested := len(set(y) - {speaker for _, test in splits for speaker in y[test]}):
        notes.append(
            f"{untested} of {len(set(y))} speakers have no second session, so they were trained "
            "on but not tested."
        )
    if has_sessions and groups is None and len(set(zip(y, sessions, strict=True))) == len(y):
        notes.append(
            "Each row counts as a session of its own. If some were recorded together, the scores "
            "may be too good."
        )
    if not verification:
        stated = sessions if has_sessions or groups is None else _codes(groups)
        notes += _identification_notes(y, stated, splits)
    elif not has_sessions:
        notes.append(
            "The rows name no sessions, so enrollment and tests may share one. The errors may be "
            "too low."
        )
    return splits, notes
