"""What all stages share: their kinds of data, their tags, and work done row by row."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sklspk._utils.errors import located
from sklspk._utils.parallel import parallel_map
from sklspk.audio._audio import Audio
from sklspk.base._kinds import Kind, check_audio, check_frames, require_kind

R = TypeVar("R")


def on_row(func: Callable[[Any], R], stage: str, numbered: tuple[int, Any]) -> R:
    index, row = numbered
    try:
        return func(row)
    except Exception:  # describing every row beforehand would cost a twentieth of its features
        with located(f"{stage}, row {index}" + (f" ({row})" if isinstance(row, Audio) else "")):
            raise


def map_rows(
    func: Callable[[Any], R],
    rows: Sequence[Any],
    stage: str,
    *,
    n_jobs: int | None = 1,
    verbose: bool | int = False,
) -> Iterator[R]:
    """Yield ``func(row)`` in order. An error names the stage, the row and its file."""
    return parallel_map(
        partial(on_row, func, stage),
        list(enumerate(rows)),
        n_jobs=n_jobs,
        progress=stage if verbose else None,
    )


class BaseStage(BaseEstimator):
    """A scikit-learn estimator that takes audio, frames or vectors.

    Subclasses set ``input_kind``, and may override ``_check_params``. If they have the parameters
    ``n_jobs`` and ``verbose``, ``_map_rows`` follows them.
    """

    input_kind: ClassVar[Kind]

    def _check_params(self) -> None:
        """Raise a ValueError for a bad parameter."""

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _validate_params_by_name(self) -> None:
        with located(self._name):
            self._check_params()

    def _check_input(self, X: Any, *, fitting: bool) -> Any:
        """X as a list of ``Audio``, a list of frames or a 2-D array, as ``input_kind`` says."""
        if fitting:
            self._validate_params_by_name()
        else:
            check_is_fitted(self)
        if self.input_kind == "audio":
            return check_audio(X, self._name)
        if self.input_kind == "frames":
            rows = check_frames(X, self._name, None if fitting else self.n_features_in_)
            self.n_features_in_: int = rows[0].shape[1]
            return rows
        require_kind(X, "vectors", self._name)
        return validate_data(self, X, reset=fitting, dtype=[np.float64, np.float32])

    def _map_rows(self, func: Callable[[Any], R], rows: Sequence[Any]) -> Iterator[R]:
        """Yield ``func(row)`` in order, over ``n_jobs`` workers, naming the row of any error."""
        n_jobs, verbose = getattr(self, "n_jobs", 1), getattr(self, "verbose", False)
        return map_rows(func, rows, self._name, n_jobs=n_jobs, verbose=verbose)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.input_kind == "vectors"
        return tags
