"""``check_stage``."""

import inspect
import pickle
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

from sklspk.audio._audio import Audio
from sklspk.base import BaseRecognizer, BaseStage
from sklspk.base._kinds import kind_of
from sklspk.testing._data import agree, as_arrays, sample_data, take


def _require(condition: Any, promise: str) -> None:
    if not condition:
        raise AssertionError(promise)


@contextmanager
def _raises(kind: type[Exception], text: str, promise: str) -> Iterator[None]:
    try:
        yield
    except kind as error:
        _require(text in str(error), f"{promise}; it said: {error}")
    else:
        raise AssertionError(promise)


class _Case:
    """A seeded stage, its data, and its output once fitted."""

    def __init__(self, estimator: Any, X: Any, y: Any) -> None:
        self.template, self.X, self.y = clone(estimator), X, y
        params = self.template.get_params()
        self.template.set_params(
            **{key: 0 for key in params if key.endswith("random_state") and params[key] is None}
        )
        self.untouched = as_arrays(X)
        self.fitted = self.fit()
        self.output = self.apply(self.fitted, X)

    def fit(self, **params: Any) -> Any:
        stage = clone(self.template).set_params(**params)
        before = joblib.hash(stage.get_params())
        _require(stage.fit(self.X, self.y) is stage, "fit must return self")
        _require(joblib.hash(stage.get_params()) == before, "fit must not change the parameters")
        return stage

    @staticmethod
    def method(stage: Any) -> Callable[[Any], Any]:
        names = ("corrupt", "score_speakers", "transform", "score_samples")
        return next(getattr(stage, name) for name in names if hasattr(stage, name))

    def apply(self, stage: Any, X: Any) -> list[np.ndarray]:
        return as_arrays(self.method(stage)(X))


def _check_parameters(estimator: Any) -> None:
    name = type(estimator).__name__
    params = estimator.get_params(deep=False)
    for key in params:
        marker = object()
        built = type(estimator)(**params | {key: marker})
        _require(getattr(built, key) is marker, f"__init__ must store {key} unchanged")
    estimator_checks.check_no_attributes_set_in_init(name, clone(estimator))
    estimator_checks.check_get_params_invariance(name, estimator)
    defaults = inspect.signature(type(estimator)).parameters.values()
    _require(all(p.default is not p.empty for p in defaults), "every parameter needs a default")
    _require(repr(estimator).startswith(name), "repr must start with the class name")


def _check_unfitted(case: _Case) -> None:
    stage = clone(case.fitted)
    with _raises(NotFittedError, "", "use before fit must raise NotFittedError"):
        (stage.transform if hasattr(stage, "transform") else case.method(stage))(case.X)


def _check_output(case: _Case) -> None:
    _require(len(case.output) == len(case.X), "there must be one output row for each input row")
    _require(all(np.isfinite(row).all() for row in case.output), "the output must be finite")
    _require(agree(case.untouched, as_arrays(case.X)), "the input must be left unchanged")
    output = case.method(case.fitted)(case.X)
    if kind_of(output) == "frames":
        _require(all(row.dtype == np.float32 for row in output), "frames must be float32")
    if kind_of(output) == "audio":
        for before, after in zip(case.X, output, strict=True):
            kept = (before.session, before.sample_rate) == (after.session, after.sample_rate)
            _require(kept, "audio must keep its session and rate")
            true_duration = len(after.samples) / after.sample_rate
            _require(after.duration == true_duration, "keeps_length must be true to its word")
        _require(
            agree(case.output[:1], as_arrays(pickle.loads(pickle.dumps(output[:1])))),
            "deferred rows must survive pickling",
        )


def _check_row_independence(case: _Case) -> None:
    for rows in (np.arange(len(case.X))[::-3], np.array([1])):
        _require(
            agree([case.output[row] for row in rows], case.apply(case.fitted, take(case.X, rows))),
            "a row's result must not depend on the other rows or their order",
        )


def _check_repeatable(case: _Case) -> None:
    restored = pickle.loads(pickle.dumps(case.fitted))
    _require(agree(case.output, case.apply(restored, case.X)), "pickling must change nothing")
    workers = {key: 2 for key in case.template.get_params() if key.endswith("n_jobs")}
    _require(
        agree(case.output, case.apply(case.fit(**workers), case.X)),
        "one random_state must give one result, whatever n_jobs is",
    )


def _check_state(case: _Case) -> None:
    def walk(value: Any, where: str) -> None:
        _require(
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


def _check_bad_input(case: _Case) -> None:
    kind = kind_of(case.X)
    wrong = sample_data("frames" if kind == "audio" else "audio")[0]
    with _raises(ValueError, kind_of(wrong), "the wrong kind of X must be refused by name"):
        case.apply(case.fitted, wrong)
    if kind == "audio":
        with _raises(ValueError, "row 1", "a silent clip must be refused by its row"):
            case.apply(case.fitted, [case.X[0], Audio(np.zeros(16000), 16000)])


def _check_recognizer(case: _Case) -> None:
    stage, names, y = case.fitted, np.unique(case.y), np.asarray(case.y)
    _require(list(stage.classes_) == list(names), "classes_ must be the sorted speakers")
    _require(np.shape(case.output) == (len(y), len(names)), "scores must be (n, n_speakers)")
    predicted = stage.predict(case.X)
    named = np.isin(predicted, names)
    best = names[np.argmax(case.output, axis=1)]
    _require(list(predicted[named]) == list(best[named]), "predict must follow the scores")
    _require(stage.confidence(case.X).shape == y.shape, "confidence must be (n,)")
    pairs = np.arange(len(y))[::-2], np.arange(len(y))[::-2] % len(names)
    _require(
        agree([np.array(case.output)[pairs]], [stage.score_pairs(case.X, *pairs)]),
        "score_pairs must agree with score_speakers",
    )
    rows = np.flatnonzero(np.isin(y, names[:2]))
    pair = stage.enroll(take(case.X, rows), y[rows])
    _require(list(pair.classes_) == list(names[:2]), "enroll must replace the speakers")
    _require(
        np.allclose(pair.decision_function(case.X), np.diff(pair.score_speakers(case.X))[:, 0]),
        "for two speakers, decision_function must be the second score less the first",
    )
    rest = stage.unenroll(names[:2])
    _require(list(rest.classes_) == list(names[2:]), "unenroll must remove the speakers")
    again = rest.enroll(take(case.X, rows), y[rows], keep=True)
    _require(list(again.classes_) == list(names), "enroll with keep must keep the old speakers")
    _require(np.shape(again.score_speakers(case.X))[1] == len(names), "each speaker needs a column")
    _require(agree(case.output, case.apply(stage, case.X)), "enroll must leave the original alone")


def check_stage(estimator: Any, X: Any = None, y: Any = None) -> None:
    """Check that a stage keeps sklspk's contract, and raise AssertionError where it does not.

    It covers parameters, clone, repr, pickle, use before fit, unchanged input, independent rows,
    seeds, ``n_jobs``, plain fitted state, errors for bad input and, for recognizers, enrollment.
    A stage on vectors also goes through scikit-learn's ``check_estimator``.

    Parameters
    ----------
    estimator : an instance of a class from :mod:`sklspk.base`
    X, y : optional
        Data to check on, with at least three speakers; by default a little synthetic speech.
    """
    _require(isinstance(estimator, BaseStage), "pass an instance of a class from sklspk.base")
    checks = [_check_unfitted, _check_output, _check_row_independence, _check_repeatable]
    checks += [_check_state, _check_bad_input]
    if isinstance(estimator, BaseRecognizer):
        checks.append(_check_recognizer)
    try:
        _check_parameters(estimator)
        case = _Case(estimator, *(sample_data(estimator.input_kind) if X is None else (X, y)))
        for check in checks:
            check(case)
    except AssertionError as error:
        raise AssertionError(f"{type(estimator).__name__}: {error}") from error
    if estimator.input_kind == "vectors":
        estimator_checks.check_estimator(estimator, on_skip=None)
