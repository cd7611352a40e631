"""The base class of recognizers that stand around another, or around a whole pipeline."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from sklspk.base import BaseRecognizer
from sklspk.features import SubbandFeaturizer
from sklspk.recognizers._reach import score_speakers, unenroll
from sklspk.recognizers._union import UnionGMMClassifier


def default_identifier() -> Any:
    return make_pipeline(SubbandFeaturizer(), UnionGMMClassifier())


class Wrapper(BaseRecognizer):
    """Hands everything on to the fitted ``estimator_``, unless a subclass says otherwise."""

    input_kind = "audio"
    estimator_: Any

    def _adopt(self, fitted: Any) -> Self:
        self.estimator_, self.classes_ = fitted, fitted.classes_
        return self

    def _around(self, gallery: Any) -> Self:
        """An independent copy of this wrapper, around another fitted estimator."""
        shell = copy.copy(self)
        del shell.estimator_
        return copy.deepcopy(shell)._adopt(gallery)

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.estimator_

    def score_speakers(self, X: Any) -> np.ndarray:
        """Scores shaped ``(n, n_speakers)``, with columns as in ``classes_``."""
        return score_speakers(self._fitted(), X)

    def unenroll(self, speakers: Any) -> Self:
        """An independent fitted recognizer without these speakers."""
        return self._around(unenroll(self._fitted(), speakers))
