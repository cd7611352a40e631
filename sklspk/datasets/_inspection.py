"""``check_corpus``."""

import hashlib
from functools import partial

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from sklspk.audio import Audio, decode, peak
from sklspk.base import check_audio, map_rows
from sklspk.typing import Rows

_SILENT_DB = -80
_CLIPPED_SHARE = 1e-3


def _inspect(min_duration: float, audio: Audio) -> tuple[dict[str, str], bytes | None]:
    try:
        samples, rate = decode(audio)
    except (OSError, ValueError) as error:
        return {"unreadable": str(error)}, None
    if not np.isfinite(top := peak(samples)):
        return {"unreadable": "it holds NaN or infinite samples"}, None
    problems = {}
    if len(samples) < min_duration * rate:
        problems["too short"] = f"it lasts {len(samples) / rate:.3f} s"
    if not len(samples) or np.ptp(samples, axis=0).max() < 10 ** (_SILENT_DB / 20):
        return problems | {"silent": f"it stays below {_SILENT_DB} dB"}, None
    # Flat tops, at whatever level: the recording may have been turned down since it clipped.
    at_top = np.abs(samples) >= 0.9995 * top
    if (
        share := np.mean(at_top[2:] & at_top[1:-1] & at_top[:-2]) if len(samples) > 2 else 0
    ) > _CLIPPED_SHARE:
        problems["clipped"] = f"{share:.1%} of its samples are flat at the peak"
    return problems, hashlib.sha256(np.ascontiguousarray(samples).data).digest()


def check_corpus(
    corpus: Bunch | Rows,
    *,
    min_duration: float = 0.5,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Decode every recording once, and list what is wrong, before a long job finds out.

    Parameters
    ----------
    corpus : corpus, or a list of paths or ``Audio``
    min_duration : float
        In seconds.
    n_jobs : int, optional
    verbose : bool

    Returns
    -------
    DataFrame
        One row for each problem, with the columns ``row``, ``path``, ``problem`` and ``detail``. A
        problem is "unreadable", "silent", "clipped", "too short" or "duplicate" (of the same
        samples in an earlier row). It is empty if all is well.
    """
    rows = check_audio(corpus["data"] if isinstance(corpus, dict) else corpus, "check_corpus")
    results = map_rows(
        partial(_inspect, min_duration), rows, "check_corpus", n_jobs=n_jobs, verbose=verbose
    )
    found, first_seen = [], dict[bytes, int]()
    for row, (problems, content) in enumerate(results):
        if content and (first := first_seen.setdefault(content, row)) != row:
            problems["duplicate"] = f"it equals row {first} ({rows[first]})"
        found += [(row, rows[row].path, *problem) for problem in problems.items()]
    return pd.DataFrame(found, columns=["row", "path", "problem", "detail"])
