"""What the checks share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import joblib
import numpy as np
from sklearn.base import clone

from sklspk.testing._data import as_arrays
from sklspk.typing import Estimator, Labels, Rows


def require(condition: object, promise: str) -> None:
    if not condition:
        raise AssertionError(promise)


@contextmanager
def raises(kind: type[Exception], text: str, promise: str) -> Iterator[None]:
    try:
        yield
    except kind as error:
        require(text in str(error), f"{promise}; it said: {error}")
    else:
        raise AssertionError(promise)


class Case:
    """A seeded stage, its data, and its output once fitted."""

    def __init__(self, estimator: Estimator, X: Rows, y: Labels | None) -> None:
        self.template, self.X, self.y = clone(estimator), X, y
        params = self.template.get_params()
        self.template.set_params(
            **{key: 0 for key in params if key.endswith("random_state") and params[key] is None}
        )
        self.untouched = as_arrays(X)
        self.fitted = self.fit()
        self.output = self.apply(self.fitted, X)

    def fit(self, **params: object) -> Estimator:
        stage = clone(self.template).set_params(**params)
        before = joblib.hash(stage.get_params())
        require(stage.fit(self.X, self.y) is stage, "fit must return self")
        require(joblib.hash(stage.get_params()) == before, "fit must not change the parameters")
        return stage

    @staticmethod
    def method(stage: Estimator) -> Callable[[Rows], Rows]:
        names = ("corrupt", "score_speakers", "transform", "score_samples")
        return next(getattr(stage, name) for name in names if hasattr(stage, name))

    def apply(self, stage: Estimator, X: Rows) -> list[np.ndarray]:
        return as_arrays(self.method(stage)(X))
