"""Reach the recognizer inside a pipeline, a fitted search or a ``FrozenEstimator``."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sklspk.typing import Estimator, Kind, Label, Labels, Rows

Model = TypeVar("Model", bound=Estimator)

_SKIPPED = (None, "passthrough")


def is_search(estimator: Estimator) -> bool:
    return {"cv", "refit", "estimator"} <= vars(estimator).keys()


def unwrap(estimator: Estimator) -> Estimator:
    """The estimator behind any searches and freezing."""
    if isinstance(estimator, FrozenEstimator):
        return unwrap(estimator.estimator)
    if is_search(estimator):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError("The search kept no model. Fit it with refit=True.")
        return unwrap(estimator.best_estimator_)
    return estimator


def final_step(estimator: Estimator) -> Estimator:
    estimator = unwrap(estimator)
    return final_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def final_input(estimator: Estimator, X: Rows) -> Rows:
    """X as the final step receives it."""
    estimator = unwrap(estimator)
    if not isinstance(estimator, Pipeline):
        return X
    for _, step in estimator.steps[:-1]:
        if step not in _SKIPPED:
            X = step.transform(X)
    return final_input(estimator[-1], X)


def with_final_step(estimator: Estimator, final: Estimator) -> Estimator:
    """An independent copy of the steps before the final one, followed by ``final``."""
    estimator = unwrap(estimator)
    if not isinstance(estimator, Pipeline):
        return final
    name, last = estimator.steps[-1]
    other = copy.copy(estimator)
    other.steps = [*copy.deepcopy(estimator.steps[:-1]), (name, with_final_step(last, final))]
    return other


def is_wrapper(estimator: Estimator) -> bool:
    """Whether it keeps the contract of ``sklspk.base.BaseWrapper``."""
    return hasattr(type(estimator), "fitted_members")


def wrappers_in(estimator: Estimator) -> Iterator[Estimator]:
    """Every wrapper of a fitted model, the outermost first."""
    if is_wrapper(final := final_step(estimator)):
        yield final
        for member in final.fitted_members():
            yield from wrappers_in(member)


def embed(estimator: Estimator, X: Rows) -> Rows:
    """X as the innermost recognizers receive it: frames, vectors, or a ``MemberBatch`` of them."""
    final, X = final_step(estimator), final_input(estimator, X)
    if is_wrapper(final):
        return final.embed(X)
    return np.asarray(X) if hasattr(X, "columns") else X


def back_end(estimator: Estimator) -> Estimator:
    """A view of the estimator that takes what ``embed`` gives. It shares the fitted state."""
    final = final_step(estimator)
    return final.back_end() if is_wrapper(final) else final


def first_step(estimator: Estimator) -> Estimator:
    """The step that X reaches first, in a model that may be unfitted."""
    if isinstance(estimator, FrozenEstimator) or is_search(estimator):
        return first_step(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return first_step(next(step for _, step in estimator.steps if step not in _SKIPPED))
    return estimator


def input_kind_of(estimator: Estimator) -> Kind:
    """The kind of X that a model takes. A stock estimator takes vectors."""
    return getattr(first_step(estimator), "input_kind", "vectors")


def last_step(estimator: Estimator) -> Estimator:
    """Like ``final_step``, in a model that may be unfitted."""
    if isinstance(estimator, FrozenEstimator) or is_search(estimator):
        return last_step(estimator.estimator)
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _final_method(estimator: Estimator, name: str) -> Callable[..., Any]:
    final = final_step(estimator)
    if not hasattr(final, name):
        example = "PLDAScorer" if name == "adapt" else "UnionGMMClassifier"
        raise TypeError(
            f"{type(final).__name__} has no {name}. End the pipeline with a recognizer that has, "
            f"such as {example}, and fit it again."
        )
    return getattr(final, name)


def _by_speaker(classifier: Estimator) -> Estimator:
    """A classifier whose decision function has a column for each speaker, not for each pair."""
    for name, value in classifier.get_params().items():
        if name.endswith("decision_function_shape") and value == "ovo":
            if "__" in name:
                raise ValueError(f"{name}='ovo' scores pairs of speakers. Fit it with 'ovr'.")
            return copy.copy(classifier).set_params(decision_function_shape="ovr")
    return classifier


def score_speakers(estimator: Estimator, X: Rows) -> np.ndarray:
    """Scores shaped ``(n, n_speakers)``, with columns as in ``estimator.classes_``.

    A stock classifier at the end gives its decision function, or else its log probabilities.
    """
    final, X = final_step(estimator), final_input(estimator, X)
    if hasattr(final, "score_speakers"):
        return final.score_speakers(X)
    if hasattr(final, "decision_function"):
        scores = _by_speaker(final).decision_function(X)
        return np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores
    return np.log(np.maximum(_final_method(final, "predict_proba")(X), 1e-30))


def score_pairs(estimator: Estimator, X: Rows, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``score_speakers(estimator, X)[rows, columns]``. Some recognizers skip the other scores."""
    if hasattr(final := final_step(estimator), "score_pairs"):
        return final.score_pairs(final_input(estimator, X), rows, columns)
    return score_speakers(estimator, X)[rows, columns]


def confidence(estimator: Estimator, X: Rows) -> np.ndarray:
    """How sure each prediction is, on the recognizer's own scale. Reject the lowest."""
    if hasattr(final := final_step(estimator), "confidence"):
        return final.confidence(final_input(estimator, X))
    return score_speakers(estimator, X).max(axis=1)


def enroll(estimator: Model, X: Rows, y: Labels, *, keep: bool = False) -> Model:
    """An independent fitted model for the speakers of y; with ``keep``, beside the old ones.

    Nothing is retrained, and ``estimator`` is untouched. Of a search, its best estimator is used.
    With ``keep``, a recognizer of vectors adds the speech to anybody who is already enrolled.
    """
    gallery = _final_method(estimator, "enroll")(final_input(estimator, X), y, keep=keep)
    return with_final_step(estimator, gallery)


def unenroll(estimator: Model, speakers: Label | Labels) -> Model:
    """An independent fitted model without these speakers."""
    return with_final_step(estimator, _final_method(estimator, "unenroll")(speakers))


def adapt(estimator: Model, X: Rows, **params: object) -> Model:
    """An independent fitted model whose scorers of vectors are adapted to the unlabelled X."""
    adapted = _final_method(estimator, "adapt")(final_input(estimator, X), **params)
    return with_final_step(estimator, adapted)


def without_speakers(estimator: Model, speakers: Label | Labels) -> Model:
    """Like ``unenroll``, but it only narrows the gallery, and leaves every cohort as it is."""
    if not is_wrapper(final := final_step(estimator)):
        return unenroll(estimator, speakers)
    members = [without_speakers(member, speakers) for member in final.fitted_members()]
    return with_final_step(estimator, final.with_members(members))


def depends_on_gallery(estimator: Estimator) -> bool:
    """Whether one speaker's score changes with who else is enrolled."""
    final = final_step(estimator)
    members = final.fitted_members() if is_wrapper(final) else []
    return not getattr(final, "scores_speakers_alone", True) or any(
        map(depends_on_gallery, members)
    )
