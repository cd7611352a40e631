"""Checks trial labels and scores, and splits them into targets and non-targets."""

import numpy as np
from numpy.typing import ArrayLike

from sklspk.kernels import kernel


def check_trials(y_true: ArrayLike, y_score: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Boolean labels and float64 scores, flattened. Both kinds of trial must be present."""
    labels, scores = np.asarray(y_true), np.asarray(y_score, dtype=np.float64)
    if labels.shape != scores.shape:
        raise ValueError(f"y_true is shaped {labels.shape} but the scores {scores.shape}.")
    labels, scores = labels.ravel(), scores.ravel()
    is_target = labels if labels.dtype == bool else labels == 1
    n_targets = np.count_nonzero(is_target)
    n_others = len(labels) - n_targets
    if labels.dtype != bool and all(np.count_nonzero(labels == no) < n_others for no in (0, -1)):
        raise ValueError(
            "y_true must be 1 or True for a target trial, and 0, -1 or False for all others, "
            f"but holds {np.unique(labels.astype(str))[:4].tolist()}."
        )
    if n_targets in (0, len(labels)):
        lacking = "non-target (different-speaker)" if n_targets else "target (same-speaker)"
        raise ValueError(f"There are no {lacking} trials. Both kinds are needed.")
    if np.isnan(scores.max()):
        raise ValueError(f"The score of trial {np.isnan(scores).argmax()} is NaN. Score it again.")
    return is_target, scores


@kernel
def _split(is_target: np.ndarray, scores: np.ndarray, out: np.ndarray) -> int:
    """Targets to the front and the rest to the back, with no branch to mispredict."""
    front, back = 0, len(scores) - 1
    for i in range(len(scores)):
        out[front] = out[back] = scores[i]
        front += is_target[i]
        back -= not is_target[i]
    return front


def sorted_scores(y_true: ArrayLike, y_score: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The targets' and the non-targets' scores, each rising."""
    is_target, scores = check_trials(y_true, y_score)
    out = np.empty_like(scores)
    targets, others = np.split(out, [_split(is_target, scores, out)])
    targets.sort()
    others.sort()
    return targets, others
