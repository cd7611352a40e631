"""The base class of recognizers that stand around another, or around a whole pipeline."""

import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from sklspk.base import BaseRecognizer
from sklspk.base._kinds import as_rows, kind_of
from sklspk.base._labels import check_speakers
from sklspk.features import MFCCFeaturizer, SubbandFeaturizer
from sklspk.recognizers._plda import PLDAScorer
from sklspk.recognizers._reach import back_end, embed, enroll, score_speakers, unenroll
from sklspk.recognizers._trials import read_sessions
from sklspk.recognizers._ubm import GMMUBMVerifier
from sklspk.recognizers._union import UnionGMMClassifier


def default_identifier() -> Any:
    return make_pipeline(SubbandFeaturizer(), UnionGMMClassifier())


def clone_or_default(estimator: Any, X: Any) -> Any:
    """A clone or, for None, a verifier for this kind of X."""
    if estimator is not None:
        return clone(estimator)
    if (kind := kind_of(X)) == "audio":
        return make_pipeline(MFCCFeaturizer(), GMMUBMVerifier())
    return GMMUBMVerifier() if kind == "frames" else PLDAScorer()


class Wrapper(BaseRecognizer):
    """Hands everything on to the fitted ``estimator_``, unless a subclass says otherwise."""

    input_kind = "audio"
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sessions": True}
    estimator_: Any

    def _rows(self, X: Any) -> Any:
        """X in a form that can be indexed by position, whatever its kind."""
        if hasattr(X, "shape") and kind_of(X) == "vectors":
            return np.asarray(X)
        return as_rows(X, self._name)

    def _check_training(self, X: Any, y: Any, sessions: Any) -> tuple[Any, np.ndarray, Any]:
        self._validate_params_by_name()
        X = self._rows(X)
        return X, check_speakers(y, len(X), self._name), read_sessions(X, sessions, self._name)

    def _adopt(self, fitted: Any) -> Self:
        self.estimator_, self.classes_ = fitted, fitted.classes_
        return self

    def _around(self, gallery: Any) -> Self:
        """An independent copy of this wrapper, around another fitted estimator."""
        shell = copy.copy(self)
        for replaced in ("estimator_", "estimators_"):
            shell.__dict__.pop(replaced, None)
        return copy.deepcopy(shell)._adopt(gallery)

    def _fitted(self) -> Any:
        check_is_fitted(self, "estimator_")
        return self.estimator_

    def _inner(self) -> list[Any]:
        return [self._fitted()]

    def _embed(self, X: Any) -> Any:
        return embed(self._fitted(), X)

    def _back_end(self) -> Any:
        return copy.copy(self)._adopt(back_end(self._fitted()))

    def score_speakers(self, X: Any) -> np.ndarray:
        """Scores shaped ``(n, n_speakers)``, with columns as in ``classes_``."""
        return score_speakers(self._fitted(), X)

    def score_pairs(self, X: Any, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """``score_speakers(X)[rows, columns]``. Some recognizers skip the other scores."""
        return back_end(self._fitted()).score_pairs(self._embed(X), rows, columns)

    def enroll(self, X: Any, y: Any, *, keep: bool = False) -> Self:
        """An independent fitted recognizer for the speakers of y; with ``keep``, the old too."""
        return self._around(enroll(self._fitted(), X, y, keep=keep))

    def unenroll(self, speakers: Any) -> Self:
        """An independent fitted recognizer without these speakers."""
        return self._around(unenroll(self._fitted(), speakers))
