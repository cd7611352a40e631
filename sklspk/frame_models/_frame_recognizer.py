"""What the recognizers whose score is a mean over frames share."""

import numpy as np
from scipy.special import softmax

from sklspk.base import BaseSpeakerModel
from sklspk.mixtures import FrameStage
from sklspk.typing import Rows


class FrameRecognizer(FrameStage, BaseSpeakerModel):
    _proba_scale: float  # that gave the best log loss on development speakers, clean and in noise

    def predict_proba(self, X: Rows) -> np.ndarray:
        """The probability of each enrolled speaker, given that it is one of them.

        Frames overlap, so the product of their likelihoods would be certain of everything. The
        evidence is taken to grow with the square root of their number.
        """
        rows = self._check_input(X, fitting=False)
        evidence = self._proba_scale * np.sqrt([[len(row)] for row in rows])
        return softmax(evidence * self._score(rows), axis=1)
