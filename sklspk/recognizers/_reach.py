"""Reach the recognizer inside a pipeline, a fitted search or a ``FrozenEstimator``."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def is_search(estimator: Any) -> bool:
    return {"cv", "refit", "estimator"} <= vars(estimator).keys()


def unwrap(estimator: Any) -> Any:
    """The estimator behind any searches and freezing."""
    if isinstance(estimator, FrozenEstimator):
        return unwrap(estimator.estimator)
    if is_search(estimator):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError("The search kept no model. Fit it with refit=True.")
        return unwrap(estimator.best_estimator_)
    return estimator


def final_step(estimator: Any) -> Any:
    estimator = unwrap(estimator)
    return final_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def final_input(estimator: Any, X: Any) -> Any:
    """X as the final step receives it."""
    estimator = unwrap(estimator)
    if not isinstance(estimator, Pipeline):
        return X
    for _, step in estimator.steps[:-1]:
        if step not in (None, "passthrough"):
            X = step.transform(X)
    return final_input(estimator[-1], X)


def with_final_step(estimator: Any, final: Any) -> Any:
    """An independent copy of the steps before the final one, followed by ``final``."""
    estimator = unwrap(estimator)
    if not isinstance(estimator, Pipeline):
        return final
    name, last = estimator.steps[-1]
    other = copy.copy(estimator)
    other.steps = [*copy.deepcopy(estimator.steps[:-1]), (name, with_final_step(last, final))]
    return other


def _final_method(estimator: Any, name: str) -> Callable[..., Any]:
    final = final_step(estimator)
    if not hasattr(final, name):
        raise TypeError(
            f"{type(final).__name__} has no {name}. End the pipeline with a recognizer, such as "
            "UnionGMMClassifier, or fit it again."
        )
    return getattr(final, name)


def score_speakers(estimator: Any, X: Any) -> np.ndarray:
    """Scores shaped ``(n, n_speakers)``, with columns as in ``estimator.classes_``.

    A stock classifier at the end gives its decision function, or else its log probabilities.
    """
    final, X = final_step(estimator), final_input(estimator, X)
    if hasattr(final, "score_speakers"):
        return final.score_speakers(X)
    if hasattr(final, "decision_function"):
        scores = final.decision_function(X)
        return np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores
    return np.log(np.maximum(_final_method(final, "predict_proba")(X), 1e-30))


def confidence(estimator: Any, X: Any) -> np.ndarray:
    """How sure each prediction is, on the recognizer's own scale. Reject the lowest."""
    if hasattr(final := final_step(estimator), "confidence"):
        return final.confidence(final_input(estimator, X))
    return score_speakers(estimator, X).max(axis=1)


def enroll(estimator: Any, X: Any, y: Any, *, keep: bool = False) -> Any:
    """An independent fitted model for the speakers of y; with ``keep``, beside the old ones.

    Nothing is retrained, and ``estimator`` is untouched. Of a search, its best estimator is used.
    """
    gallery = _final_method(estimator, "enroll")(final_input(estimator, X), y, keep=keep)
    return with_final_step(estimator, gallery)


def unenroll(estimator: Any, speakers: Any) -> Any:
    """An independent fitted model without these speakers."""
    return with_final_step(estimator, _final_method(estimator, "unenroll")(speakers))
