"""Checks that a stage works inside and around the built-in wrappers, and in a model file."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace

import numpy as np
from sklearn.base import clone

from sklspk.base import BaseStage, BaseWrapper, kind_of
from sklspk.composition import back_end, embed, score_speakers, storable, take
from sklspk.hookspecs import hookimpl
from sklspk.persistence import load, save
from sklspk.plugins import all_estimators, plugin_manager
from sklspk.testing._case import Case, require
from sklspk.testing._data import agree
from sklspk.typing import Estimator, Kind, Rows
from sklspk.wrappers import (
    MulticonditionClassifier,
    OpenSetClassifier,
    ScoreCalibrator,
    ScoreFusion,
    ScoreNormalizer,
)

_WRAPPERS: dict[str, Callable[[Estimator], Estimator]] = {
    "ScoreNormalizer": ScoreNormalizer,
    "ScoreCalibrator": partial(ScoreCalibrator, n_folds=2),
    "ScoreFusion": lambda inner: ScoreFusion([("a", inner), ("b", inner)], weights=[1.0, 0.5]),
    "OpenSetClassifier": OpenSetClassifier,
    "MulticonditionClassifier": partial(MulticonditionClassifier, n_copies=1, random_state=0),
}


@contextmanager
def _registered(stage: Estimator) -> Iterator[None]:
    """With the classes of a stage and its parts registered, as their package would do."""
    parts = stage, *stage.get_params().values()
    kinds = {type(part) for part in parts if isinstance(part, BaseStage)}
    manager, known = plugin_manager(), all_estimators()
    # The installed copy of a class that is being edited has its name, and must make way.
    homes = {known[k.__name__].__module__ for k in kinds if known.get(k.__name__, k) is not k}
    packages = {home.partition(".")[0] for home in homes} - {"sklspk"}
    rivals = {
        name: plugin
        for name, plugin in manager.list_name_plugin()
        if getattr(plugin, "__name__", "").partition(".")[0] in packages
    }
    with ExitStack() as stack:
        for name, rival in rivals.items():
            stack.callback(manager.register, manager.unregister(rival), name)
        manager.register(plugin := SimpleNamespace(sklspk_estimators=hookimpl(lambda: kinds)))
        stack.callback(manager.unregister, plugin)
        yield


def _reloaded(model: Estimator) -> Estimator:
    with _registered(model):
        save(model, file := io.BytesIO())
        return load(file)


def check_saving(case: Case) -> None:
    try:
        loaded = _reloaded(case.fitted)
    except ValueError as error:
        raise AssertionError(f"it must be possible to save it: {error}") from error
    require(agree(case.output, case.apply(loaded, case.X)), "save and load must change nothing")


def _around(wrapper: BaseWrapper, wrap: Callable[[Estimator], Estimator], kind: Kind) -> Estimator:
    """A clone whose first member is wrapped; None if no parameter is seen to hold that."""
    member, params = wrapper.members(kind)[0], wrapper.get_params()
    changes = {name: wrap(member) for name, value in params.items() if value is member}
    if not changes and params.get("estimator", 0) is None:
        changes = {"estimator": wrap(member)}
    if not changes and params.get("estimators", 0) is None:
        first, *others = wrapper.members(kind)
        changes = {"estimators": [(f"m{i}", one) for i, one in enumerate([wrap(first), *others])]}
    return clone(wrapper).set_params(**changes) if changes else None


def _exercise(model: Estimator, X: Rows, y: np.ndarray) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* knows no sessions")
        model.fit(X, y)
    rows = np.flatnonzero(np.isin(y, model.classes_[:3]))
    X, y = take(X, rows), y[rows]
    gallery = _reloaded(model).enroll(X, y).unenroll(y[:1])
    scores = gallery.score_speakers(X)
    require(scores.shape == (len(y), 2), "scores must follow the enrolled speakers")
    require(len(gallery.predict(X)) == len(y), "predict must answer for each row")
    require(
        agree([scores], [model.enroll(X, y).unenroll(y[:1]).score_speakers(X)]),
        "save and load must change nothing",
    )
    require(
        agree([scores], [score_speakers(back_end(gallery), storable(embed(gallery, X)))]),
        "back_end must score what embed gives as the whole scores X",
    )


def check_nesting(case: Case) -> None:
    stage, kind = case.template, kind_of(case.X)
    if not (isinstance(stage, BaseWrapper) or kind == "audio" or "estimator" in stage.get_params()):
        return
    for name, wrap in _WRAPPERS.items():
        if name == "MulticonditionClassifier" and kind != "audio":
            continue
        models = {"inside": wrap(stage)}
        if isinstance(stage, BaseWrapper) and (outer := _around(stage, wrap, kind)) is not None:
            models["around"] = outer
        for place, model in models.items():
            try:
                _exercise(model, case.X, np.asarray(case.y))
            except Exception as error:
                raise AssertionError(f"it must work {place} {name}: {error}") from error
