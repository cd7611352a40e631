"""Learns what strangers score, from speakers who are held out of training."""

from functools import partial

import numpy as np
from sklearn.frozen import FrozenEstimator

from sklspk.base import kind_of
from sklspk.composition import (
    back_end,
    depends_on_gallery,
    embed,
    fit_member,
    score_speakers,
    take,
    without_speakers,
)
from sklspk.trials import speaker_folds, spread_sample
from sklspk.typing import Estimator, Kind, Params, Rows
from sklspk.wrappers._held_out import HeldOutTests, Trials, flattened, tuned_range, varied_galleries
from sklspk.wrappers._impostors import fit_impostors
from sklspk.wrappers._quality_terms import TunedRange, pooled, qualities

_MOST_TESTS = 2400
_MOST_IN_GALLERY = 100
_ENOUGH_HELD_OUT = 70
_MOST_FOLDS = 5
_AIM = 0.9  # of the asked rate: a few hundred speakers show the tail only roughly
_MOST_TO_RESCALE = 60


def scores_alone(scorer: Estimator, X: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
    """Scores that do not depend on who else is enrolled. Those not ``wanted`` may be left out."""
    if not depends_on_gallery(scorer) or len(scorer.classes_) == 1:
        return score_speakers(scorer, X)
    wanted = np.ones((len(X), len(scorer.classes_)), bool) if wanted is None else wanted
    scores = np.zeros(wanted.shape)
    for column in np.flatnonzero(wanted.any(axis=0)):
        alone, rows = (
            without_speakers(scorer, np.delete(scorer.classes_, column)),
            wanted[:, column],
        )
        scores[rows, column] = score_speakers(alone, take(X, np.flatnonzero(rows)))[:, 0]
    return scores


def _rescaled_scores(line: np.polynomial.Polynomial, scorer: Estimator, X: Rows) -> np.ndarray:
    return np.asarray(line(scores_alone(scorer, X)))


def _folds(y: np.ndarray, kind: Kind) -> list[np.ndarray]:
    """Masks of speakers to hold out: as few trainings as give enough of them."""
    n_speakers = len(set(y))
    n_folds = int(np.clip(n_speakers // _MOST_IN_GALLERY + 1, 3, None))
    if n_speakers < 3 * _MOST_FOLDS:
        n_folds = min(n_speakers, _MOST_FOLDS)
    enough = _ENOUGH_HELD_OUT * (5 if kind == "vectors" else 1)  # which train in no time
    needed = -(-enough * n_folds // n_speakers)
    return speaker_folds(y, np.zeros(len(y)), n_folds)[:needed]


def _impostors(trials: list[Trials], tuned: TunedRange, n_speakers: int) -> list[np.ndarray]:
    terms, scores, is_target = flattened(trials, tuned)
    return list(fit_impostors(terms[~is_target], scores[~is_target, 0], n_speakers))


def _rescaler(
    model: Estimator, fitted: Estimator, X: Rows, y: np.ndarray
) -> np.polynomial.Polynomial:
    """The line from a fold's scores to the final model's, from speakers whom both have heard."""
    names = model.classes_[:: -(-len(model.classes_) // _MOST_TO_RESCALE)]
    rows = np.flatnonzero(np.isin(y, names))
    rows = rows[spread_sample(y[rows], 5 * _MOST_TO_RESCALE)]
    levels = []
    for one in (model, fitted):
        gallery = without_speakers(one, np.setdiff1d(one.classes_, names))
        scores = scores_alone(back_end(gallery), embed(gallery, take(X, rows)))
        levels.append(np.quantile(scores[y[rows, None] != names], [0.5, 0.97]))
    (old, old_upper), (new, new_upper) = levels
    # With few speakers, the two differ mostly by chance.
    weight = len(names) / (len(names) + 10)
    gain = np.clip((new_upper - new + 1e-12) / (old_upper - old + 1e-12), 0.5, 2) ** weight
    return np.polynomial.Polynomial([old + weight * (new - old) - gain * old, gain])


def tune_on_strangers(
    estimator: Estimator, fitted: Estimator, X: Rows, y: np.ndarray, sessions: np.ndarray | None
) -> Params:
    """The tuned range, and the ``Impostors`` of speakers whom training has heard and has not.

    The two differ, and a speaker whom it has heard is no fair stranger at all.
    """
    rng, heard, unheard = np.random.default_rng(0), list[Trials](), list[Trials]()
    is_fixed = isinstance(estimator, FrozenEstimator)
    names = np.unique(y)
    folds = (
        [np.isin(y, names[:: -(-len(names) // (2 * _MOST_IN_GALLERY))])]
        if is_fixed
        else _folds(y, kind_of(X))
    )
    for held_out in folds:
        model, train, rows = estimator, np.flatnonzero(~held_out), np.flatnonzero(held_out)
        rescaled = np.polynomial.Polynomial([0, 1])
        if not is_fixed:
            known = None if sessions is None else sessions[train]
            model = fit_member(estimator, take(X, train), y[train], known)
            rescaled = _rescaler(model, fitted, X, y)
        score = partial(_rescaled_scores, rescaled)
        strangers = take(X, rows), y[rows]
        tests = HeldOutTests([model], *strangers, _MOST_TESTS // len(folds), rng)
        if len(set(y[rows])) > 1:
            galleries = varied_galleries([model], *strangers, rng, n_draws=2)
            unheard += [tests.against(*gallery, score) for gallery in galleries]
        if not is_fixed:
            gallery = without_speakers(model, model.classes_[_MOST_IN_GALLERY:])
            own = np.flatnonzero(np.isin(y, gallery.classes_))
            quality = pooled(qualities(take(X, own), "Making trials"), y[own])
            heard.append(tests.against([gallery], quality, score))
    tuned, n_held_out = tuned_range(heard + unheard), len(set(y[np.any(folds, axis=0)]))
    return {
        "range": None if kind_of(X) == "vectors" else list(tuned),
        "aim": _AIM,
        "heard": _impostors(heard or unheard, tuned, n_held_out),
        # Small folds give too few pairs of unheard speakers to stand alone.
        "unheard": _impostors(unheard + heard * (n_held_out < 30), tuned, n_held_out),
    }
