"""The Bunch that every loader returns."""

import pandas as pd
from sklearn.utils import Bunch

from sklspk.audio import Audio, object_array


def unique_sessions(speakers: pd.Series, sessions: pd.Series) -> pd.Series:
    """Session names that no two speakers share, however the source numbered them."""
    return speakers.astype(str) + "/" + sessions.astype(str)


def as_corpus(frame: pd.DataFrame, rows: list[Audio]) -> Bunch:
    return Bunch(
        data=object_array(rows),
        target=frame["speaker"].to_numpy(dtype=str),
        sessions=object_array(row.session for row in rows).astype(str),
        frame=frame.reset_index(drop=True),
    )
