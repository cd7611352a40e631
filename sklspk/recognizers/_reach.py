"""Reach the recognizer inside a pipeline, a fitted search or a ``FrozenEstimator``."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter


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


def embed(estimator: Any, X: Any) -> Any:
    """X as the innermost recognizer receives it: frames or vectors, which may be stored."""
    final, X = final_step(estimator), final_input(estimator, X)
    return final._embed(X) if hasattr(final, "_embed") else X


def back_end(estimator: Any) -> Any:
    """A view of the estimator that takes what ``embed`` gives. It shares the fitted state."""
    final = final_step(estimator)
    return final._back_end() if hasattr(final, "_back_end") else final


def takes_vectors(estimator: Any) -> bool:
    """Whether the fitted estimator's first step takes vectors, as any stock estimator does."""
    first = unwrap(estimator)
    if isinstance(first, Pipeline):
        return takes_vectors(first[0])
    if inner := getattr(first, "_inner", None):
        return all(map(takes_vectors, inner()))
    return getattr(first, "input_kind", "vectors") == "vectors"


def _takes_sessions(estimator: Any) -> bool:
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    return has_fit_parameter(estimator, "sessions")


def needs_sessions(estimator: Any) -> bool:
    """Whether some part tunes on target trials, which copies of one row must never make."""
    parts = estimator, *estimator.get_params().values()
    return any(getattr(part, "tunes_on_trials", False) for part in parts)


def fit_with_sessions(estimator: Any, X: Any, y: Any, sessions: Any) -> Any:
    """Fit in place, handing the sessions to the final step if it takes them."""
    if sessions is None or not _takes_sessions(estimator):
        return estimator.fit(X, y)
    if not isinstance(estimator, Pipeline):
        return estimator.fit(X, y, sessions=sessions)
    if len(estimator) > 1:
        head = estimator[:-1]
        X = head.fit_transform(X, y)
        estimator.steps[:-1] = head.steps
    fit_with_sessions(estimator[-1], X, y, sessions)
    return estimator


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


def adapt(estimator: Any, X: Any, **params: Any) -> Any:
    """An independent fitted model whose ``PLDAScorer`` is adapted to the unlabelled X."""
    adapted = _final_method(estimator, "adapt")(final_input(estimator, X), **params)
    return with_final_step(estimator, adapted)
