"""``check_stage``."""

import copy
import inspect
import pickle
import types
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

from sklspk.audio import Audio
from sklspk.base import (
    BaseEmbedder,
    BaseFeaturizer,
    BaseRecognizer,
    BaseStage,
    BaseWrapper,
    kind_of,
)
from sklspk.composition import take
from sklspk.testing._arrival import check_arrival
from sklspk.testing._case import Case, raises, require
from sklspk.testing._composition import check_nesting, check_saving
from sklspk.testing._data import agree, as_arrays, sample_data
from sklspk.typing import Estimator, Labels, Rows


def _check_parameters(estimator: Estimator) -> None:
    name = type(estimator).__name__
    params = estimator.get_params(deep=False)
    for key in params:
        marker = object()
        built = type(estimator)(**params | {key: marker})
        require(getattr(built, key) is marker, f"__init__ must store {key} unchanged")
    estimator_checks.check_no_attributes_set_in_init(name, clone(estimator))
    estimator_checks.check_get_params_invariance(name, estimator)
    defaults = inspect.signature(type(estimator)).parameters.values()
    require(all(p.default is not p.empty for p in defaults), "every parameter needs a default")
    require(repr(estimator).startswith(name), "repr must start with the class name")


def _check_unfitted(case: Case) -> None:
    stage = clone(case.fitted)
    with raises(NotFittedError, "", "use before fit must raise NotFittedError"):
        (stage.transform if hasattr(stage, "transform") else case.method(stage))(case.X)


def _check_output(case: Case) -> None:
    require(len(case.output) == len(case.X), "there must be one output row for each input row")
    require(all(np.isfinite(row).all() for row in case.output), "the output must be finite")
    require(agree(case.untouched, as_arrays(case.X)), "the input must be left unchanged")
    output = case.method(case.fitted)(case.X)
    if kind_of(output) == "frames":
        require(all(row.dtype == np.float32 for row in output), "frames must be float32")
    if kind_of(output) == "audio":
        for before, after in zip(case.X, output, strict=True):
            kept = (before.session, before.sample_rate) == (after.session, after.sample_rate)
            require(kept, "audio must keep its session and rate")
            true_duration = len(after.samples) / after.sample_rate
            require(after.duration == true_duration, "keeps_length must be true to its word")
        require(
            agree(case.output[:1], as_arrays(pickle.loads(pickle.dumps(output[:1])))),
            "deferred rows must survive pickling",
        )


def _check_row_independence(case: Case) -> None:
    for rows in (np.arange(len(case.X))[::-3], np.array([1])):
        require(
            agree([case.output[row] for row in rows], case.apply(case.fitted, take(case.X, rows))),
            "a row's result must not depend on the other rows or their order",
        )


def _check_repeatable(case: Case) -> None:
    restored = pickle.loads(pickle.dumps(case.fitted))
    require(agree(case.output, case.apply(restored, case.X)), "pickling must change nothing")
    workers = {key: 2 for key in case.template.get_params() if key.endswith("n_jobs")}
    require(
        agree(case.output, case.apply(case.fit(**workers), case.X)),
        "one random_state must give one result, whatever n_jobs is",
    )


def _check_state(case: Case) -> None:
    def walk(value: Any, where: str) -> None:
        require(
            not isinstance(value, Audio | types.FunctionType) and not hasattr(value, "iloc"),
            f"{where} holds a {type(value).__name__}; fitted state must be arrays, plain "
            "containers and estimators",
        )
        if hasattr(value, "get_params"):
            value = {key: x for key, x in vars(value).items() if key not in value.get_params(False)}
        if isinstance(value, dict):
            for key, item in value.items():
                walk(item, f"{where}.{key}")
        elif isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.object_:
            for item in value:
                walk(item, where)

    walk(case.fitted, type(case.fitted).__name__)


def _check_bad_input(case: Case) -> None:
    kind = kind_of(case.X)
    wrong = sample_data("frames" if kind == "audio" else "audio")[0]
    with raises(ValueError, kind_of(wrong), "the wrong kind of X must be refused by name"):
        case.apply(case.fitted, wrong)
    if kind == "audio":
        with raises(ValueError, "row 1", "a silent clip must be refused by its row"):
            case.apply(case.fitted, [case.X[0], Audio(np.zeros(16000), 16000)])


def _check_failed_fit(case: Case) -> None:
    stage = copy.deepcopy(case.fitted)
    with raises(ValueError, "", "fit must refuse an X without rows"):
        stage.fit([], [])
    with raises(NotFittedError, "", "a failed fit must leave the stage unfitted"):
        check_is_fitted(stage)


def _check_recognizer(case: Case) -> None:
    stage, names, y = case.fitted, np.unique(np.asarray(case.y)), np.asarray(case.y)
    require(list(stage.classes_) == list(names), "classes_ must be the sorted speakers")
    require(np.shape(case.output) == (len(y), len(names)), "scores must be (n, n_speakers)")
    predicted = stage.predict(case.X)
    named = np.isin(predicted, names)
    best = names[np.argmax(case.output, axis=1)]
    require(list(predicted[named]) == list(best[named]), "predict must follow the scores")
    require(stage.confidence(case.X).shape == y.shape, "confidence must be (n,)")
    pairs = np.arange(len(y))[::-2], np.arange(len(y))[::-2] % len(names)
    require(
        agree([np.array(case.output)[pairs]], [stage.score_pairs(case.X, *pairs)]),
        "score_pairs must agree with score_speakers",
    )
    rows = np.flatnonzero(np.isin(y, names[:2]))
    pair = stage.enroll(take(case.X, rows), y[rows])
    require(list(pair.classes_) == list(names[:2]), "enroll must replace the speakers")
    require(
        np.allclose(pair.decision_function(case.X), np.diff(pair.score_speakers(case.X))[:, 0]),
        "for two speakers, decision_function must be the second score less the first",
    )
    rest = stage.unenroll(names[:2])
    require(list(rest.classes_) == list(names[2:]), "unenroll must remove the speakers")
    again = rest.enroll(take(case.X, rows), y[rows], keep=True)
    require(list(again.classes_) == list(names), "enroll with keep must keep the old speakers")
    require(np.shape(again.score_speakers(case.X))[1] == len(names), "each speaker needs a column")
    require(agree(case.output, case.apply(stage, case.X)), "enroll must leave the original alone")


def check_stage(estimator: Estimator, X: Rows | None = None, y: Labels | None = None) -> None:
    """Check that a stage keeps sklspk's contract, and raise AssertionError where it does not.

    It covers parameters, clone, repr, pickle, use before fit, unchanged input, independent rows,
    seeds, ``n_jobs``, plain fitted state, errors for bad input and, for recognizers, enrollment.
    A featurizer is tried on padding, a low gain and a DC offset.
    A wrapper is nested inside and around each built-in one. Wrappers and embedders are saved and
    loaded. Any other stage on vectors also goes through scikit-learn's ``check_estimator``.

    Parameters
    ----------
    estimator : an instance of a class from :mod:`sklspk.base`
    X, y : optional
        Data to check on, with at least three speakers; by default a little synthetic speech.
    """
    require(isinstance(estimator, BaseStage), "pass an instance of a class from sklspk.base")
    checks = [_check_unfitted, _check_output, _check_row_independence, _check_repeatable]
    checks += [_check_state, _check_bad_input, _check_failed_fit]
    if isinstance(estimator, BaseRecognizer):
        checks.append(_check_recognizer)
    if isinstance(estimator, BaseFeaturizer):
        checks.append(check_arrival)
    if isinstance(estimator, BaseEmbedder | BaseWrapper):
        checks.append(check_saving)
    if isinstance(estimator, BaseRecognizer):
        checks.append(check_nesting)
    try:
        _check_parameters(estimator)
        case = Case(estimator, *(sample_data(estimator.input_kind) if X is None else (X, y)))
        for check in checks:
            check(case)
    except AssertionError as error:
        raise AssertionError(f"{type(estimator).__name__}: {error}") from error
    if estimator.input_kind == "vectors" and not isinstance(estimator, BaseWrapper):
        estimator_checks.check_estimator(estimator, on_skip=None)
