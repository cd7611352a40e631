"""``XVectorExtractor``."""

import math
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from sklspk._utils.parallel import thread_map, with_progress
from sklspk._utils.params import check_count
from sklspk._utils.seeds import RandomState, draw_seed
from sklspk.base._labels import check_speakers
from sklspk.embeddings._xvector import network, training
from sklspk.mixtures._background import FrameStage

_MOST_AUTO_STEPS = 8000
_AUTO_PASSES = 5
_LONGEST_PIECE = 600


class XVectorExtractor(TransformerMixin, FrameStage, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """One vector for each utterance, from a small network that learns to tell speakers apart.

    It trains from nothing on a processor, in minutes. It needs corrupted copies to learn what to
    ignore, so put ``MulticonditionClassifier`` around the pipeline, with ``speeds`` for more
    voices. Its errors differ from those of i-vectors, and the two fuse well.

    Give it ``LogMelFeaturizer``'s frames: it convolves along the columns as well as along time. It
    removes each column's mean, so a fixed channel has no effect.

    Parameters
    ----------
    n_components : int
        The vector's length, a multiple of 16.
    max_iter : int or "auto"
        Training steps, each on about 10,000 frames. ``"auto"`` hears the data five times, in at
        most 8000 steps.
    random_state : int, NumPy generator or None
        It is fixed by default, so that equal data gives an equal model.
    n_jobs : int, optional
        Training uses at most two.
    verbose : bool

    Attributes
    ----------
    loss_curve_ : ndarray of shape (n_iter_,)
    n_iter_ : int
    """

    def __init__(
        self,
        n_components: int = 128,
        *,
        max_iter: int | str = "auto",
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_params(self) -> None:
        check_count("n_components", self.n_components, 16, 1024)
        if self.n_components % 16:
            raise ValueError(f"n_components must be a multiple of 16; got {self.n_components}.")
        check_count("max_iter", self.max_iter, also=["auto"])

    def fit(self, X: Any, y: Any) -> Self:
        """Train the network on the speakers of y."""
        rows = self._check_input(X, fitting=True)
        names, codes = np.unique(check_speakers(y, len(rows), self._name), return_inverse=True)
        if len(names) < 2:
            raise ValueError(f"{self._name} needs two speakers, and better hundreds, but got one.")
        self.n_iter_ = self._n_steps(sum(map(len, rows)))
        steps = with_progress(range(self.n_iter_), self._name if self.verbose else None)
        with thread_map(min(effective_n_jobs(self.n_jobs), training.N_SHARDS)) as spread:
            self.parameters_, self.moments_, self.loss_curve_ = training.train(
                network.architecture(self.n_features_in_, self.n_components),
                training.Crops(rows, codes),
                steps,
                self.n_iter_,
                draw_seed(self.random_state),
                spread,
            )
        return self

    def _n_steps(self, n_frames: int) -> int:
        if not isinstance(self.max_iter, str):
            return self.max_iter
        in_a_step = training.N_SHARDS * math.prod(training.SHORT_CROPS)
        return min(_MOST_AUTO_STEPS, -(-_AUTO_PASSES * n_frames // in_a_step))

    def transform(self, X: Any) -> np.ndarray:
        """The vectors, shaped ``(n, n_components)``. A long row's is the mean of its pieces'."""
        rows = self._check_input(X, fitting=False)
        plan = network.architecture(self.n_features_in_, self.parameters_[-1].shape[1])

        def embed(frames: np.ndarray) -> np.ndarray:
            if len(frames) < network.REACH:
                frames = training.looped_crop(frames, 0, network.REACH)
            pieces = np.array_split(frames, -(-len(frames) // _LONGEST_PIECE))
            runs = (network.forward(plan, self.parameters_, x[None], self.moments_) for x in pieces)
            return np.mean([traces[-1].out.ravel() for traces in runs], axis=0)

        return np.array(list(self._map_rows(embed, rows)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
