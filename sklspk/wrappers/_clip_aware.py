"""What the wrappers that allow for a clip's quality share."""

from typing import Self

import numpy as np

from sklspk.base import BaseWrapper, check_audio, check_speakers, distinct_rows, indexable, kind_of
from sklspk.composition import MemberBatch, take
from sklspk.trials import positions
from sklspk.typing import Estimator, Labels, Rows
from sklspk.wrappers._quality_terms import TYPICAL, TunedRange, pooled, qualities


class ClipAwareWrapper(BaseWrapper):
    """Carries the quality of each test beside its features, and keeps that of each enrollment.

    ``tuned_range_`` is None if the wrapper was fitted without them.
    """

    tuned_range_: list[np.ndarray] | None = None
    enrolled_quality_: np.ndarray
    _doubtful_odds = -0.5, 0.5  # of speech, between which trust in a clip rises from 0 to 1

    def _tuned(self) -> TunedRange:
        return TunedRange.stored(self.tuned_range_)

    def _with_quality(self, X: Rows) -> tuple[Rows, np.ndarray]:
        """X as the members take it, and its qualities."""
        self.fitted_members()
        X = indexable(X, self._name)
        if self.tuned_range_ is None:
            return X, np.tile(TYPICAL, (len(X), 1))
        if isinstance(X, MemberBatch):
            return X.parts[0], np.asarray(X.parts[1])
        return X, qualities(X, self._name, getattr(self, "n_jobs", 1))

    def _for_members(self, X: Rows) -> Rows:
        return X.parts[0] if self.tuned_range_ is not None and isinstance(X, MemberBatch) else X

    def embed(self, X: Rows) -> Rows:
        """X as the innermost recognizers receive it, beside the rows' qualities."""
        rows, quality = self._with_quality(X)
        embedded = super().embed(rows)
        return embedded if self.tuned_range_ is None else MemberBatch([embedded, quality])

    def _copy_around(self, fitted: list[Estimator]) -> Self:
        """Those who stay keep their quality, and newcomers have a typical one for now."""
        other = super()._copy_around(fitted)
        if self.tuned_range_ is not None:
            places = positions(other.classes_, self.classes_)
            other.enrolled_quality_ = np.vstack([self.enrolled_quality_, TYPICAL])[places]
        return other

    def _trust(self, quality: np.ndarray) -> np.ndarray:
        if self.tuned_range_ is None:
            return np.ones(len(quality))
        return self._tuned().trust(quality) * np.interp(quality[:, 4], self._doubtful_odds, [0, 1])

    def _shrinkage(self, quality: np.ndarray) -> np.ndarray:
        """Never quite 0, so that the speakers keep their order."""
        return np.maximum(self._trust(quality), 0.01)

    def _enrolled_quality(self) -> np.ndarray:
        if self.tuned_range_ is None:
            return np.tile(TYPICAL, (len(self.classes_), 1))
        return self.enrolled_quality_

    def _note_enrollment(self, X: Rows, y: np.ndarray, earlier: Estimator | None = None) -> None:
        """Set ``enrolled_quality_`` from the rows, and from an ``earlier`` gallery that is kept."""
        if self.tuned_range_ is not None:
            rows = check_audio(X, self._name) if kind_of(X) == "audio" else X
            kept = distinct_rows(rows, np.unique(y, return_inverse=True)[1])
            table, names = self._with_quality(take(rows, kept))[1], y[kept]
            if earlier is not None:
                table, names = (
                    np.vstack([earlier.enrolled_quality_, table]),
                    np.r_[earlier.classes_, names],
                )
            self.enrolled_quality_ = pooled(table, names)

    def enroll(self, X: Rows, y: Labels, *, keep: bool = False) -> Self:
        """An independent fitted recognizer for the speakers of y; with ``keep``, the old too."""
        X = indexable(X, self._name)
        speakers = check_speakers(y, len(X), self._name)
        other = self._copy_around(self._enrolled_members(self._for_members(X), speakers, keep))
        other._note_enrollment(X, speakers, self if keep else None)
        other._follow_members()
        return other
