"""The base class from audio to frames or vectors."""

import os
from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin

from sklspk._utils.errors import located
from sklspk.audio._audio import Audio, from_samples, source_header
from sklspk.audio._mono import read_mono
from sklspk.audio._samples import check_sample_rate
from sklspk.base._cache import cached_features
from sklspk.base._kinds import Kind
from sklspk.base._stage import BaseStage, map_rows

HIGHEST_AUTO_RATE = 16000


def checked_features(result: Any) -> np.ndarray:
    features = np.asarray(result, np.float32)
    if not features.size:
        raise ValueError("the clip is too short to give any features. Remove the row.")
    if not np.isfinite(features).all():
        raise ValueError("the features came out NaN or infinite. Check the clip's samples.")
    return features


class BaseFeaturizer(TransformerMixin, BaseStage, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A stage from audio to frames. Subclasses write ``_featurize``.

    Set the class attribute ``output_kind = "vectors"`` to give one vector for each row instead.
    A subclass with parameters of its own also takes these four.

    Parameters
    ----------
    sample_rate : int, optional
        The one rate to work at. By default the lowest seen in ``fit``, at most 16 kHz.
    cache_dir : path, optional
        Keep each row's features in this folder, and hand them on memory-mapped and read-only. They
        are computed again when the file, a deferred step or a parameter changes.
    n_jobs : int, optional
        Rows to decode and featurize at once.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    sample_rate_ : int
    """

    input_kind = "audio"
    output_kind: ClassVar[Kind] = "frames"

    def __init__(
        self,
        *,
        sample_rate: int | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.sample_rate = sample_rate
        self.cache_dir = cache_dir
        self.n_jobs = n_jobs
        self.verbose = verbose

    @abstractmethod
    def _featurize(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        """``(n_frames, n_features)`` from read-only mono float32 samples at ``sample_rate_``."""

    def _learn(self, rows: list[Audio]) -> None:
        """Set any further fitted attributes; ``sample_rate_`` is already known."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the sample rate, from the files' headers if it was not given."""
        rows = self._check_input(X, fitting=True)
        rate = getattr(self, "sample_rate", None)
        if rate is None:
            headers = map_rows(source_header, rows, self._name)
            rate = min(HIGHEST_AUTO_RATE, *(header.sample_rate for header in headers))
        with located(self._name):
            self.sample_rate_ = check_sample_rate(rate)
        self._learn(rows)
        return self

    def transform(self, X: Any) -> Any:
        """Return a list of float32 frames, or for vectors a 2-D array, with one row per clip."""
        rows = self._check_input(X, fitting=False)
        if getattr(self, "cache_dir", None) is None:
            return self._joined(list(self._map_rows(self._featurize_row, rows)))
        return self._joined(cached_features(self, rows))

    def _joined(self, features: list[np.ndarray]) -> Any:
        return features if self.output_kind == "frames" else np.stack(features)

    def _read(self, audio: Audio) -> np.ndarray:
        """A row's samples in one channel at ``sample_rate_``."""
        return read_mono(audio, self.sample_rate_)

    def _featurize_row(self, audio: Audio) -> np.ndarray:
        return checked_features(self._featurize(self._read(audio), self.sample_rate_))


def shares_decoding(stage: Any) -> bool:
    """Whether ``featurize_together`` does for this stage just what its own methods would."""
    methods = ("transform", "fit_transform", "_read")
    return (
        isinstance(stage, BaseFeaturizer)
        and all(getattr(type(stage), name) is getattr(BaseFeaturizer, name) for name in methods)
        and getattr(stage, "cache_dir", None) is None
    )


def _featurize_for_all(featurizers: list[BaseFeaturizer], audio: Audio) -> list[np.ndarray]:
    rate = featurizers[0].sample_rate_
    decoded = from_samples(read_mono(audio, rate), rate)
    return [featurizer._featurize_row(decoded) for featurizer in featurizers]


def featurize_together(featurizers: list[BaseFeaturizer], X: Any) -> list[Any]:
    """Each one's ``transform(X)``, for one decoding of a row if they work at one rate."""
    if len({featurizer.sample_rate_ for featurizer in featurizers}) > 1:
        return [featurizer.transform(X) for featurizer in featurizers]
    first = featurizers[0]
    rows = first._map_rows(
        partial(_featurize_for_all, featurizers), first._check_input(X, fitting=False)
    )
    return [
        one._joined(list(own))
        for one, own in zip(featurizers, zip(*rows, strict=True), strict=True)
    ]
