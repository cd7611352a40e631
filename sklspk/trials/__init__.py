"""Sessions, folds of speakers, and the verification trials that are made from them."""

from sklspk.trials._design import (
    count_sessions,
    enrollment_rows,
    group_rows,
    positions,
    read_sessions,
    sessions_or_rows,
    speaker_folds,
    spread_sample,
)

__all__ = [
    "count_sessions",
    "enrollment_rows",
    "group_rows",
    "positions",
    "read_sessions",
    "sessions_or_rows",
    "speaker_folds",
    "spread_sample",
]
