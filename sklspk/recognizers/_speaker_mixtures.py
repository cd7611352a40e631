"""What the recognizers with a whole mixture for each speaker share."""

from functools import partial
from typing import Any

import numpy as np

from sklspk._utils.parallel import parallel_map
from sklspk._utils.params import check_count, check_number
from sklspk._utils.seeds import RandomState, draw_seed
from sklspk.base import BaseSpeakerModel
from sklspk.base._labels import group_rows
from sklspk.mixtures import DiagonalGMM
from sklspk.mixtures._em import FramePool, run_em, without_repeats
from sklspk.mixtures._gmm import check_n_gaussians, resolve_size
from sklspk.mixtures._statistics import Mixture

_BACKGROUND_FRAMES_EACH = 1000
_BACKGROUND_PASSES = 10
# The mixture of all speakers is a lone speaker's twin, and tells no stranger apart until widened.
_LONE_SPEAKER_BLUR = 1.5


def _adapt(
    backgrounds: list[DiagonalGMM], max_iter: int, relevance: float, rows: list[np.ndarray]
) -> list[Mixture]:
    columns = zip(*(np.hsplit(row, len(backgrounds)) for row in rows), strict=True)
    return [
        run_em(
            FramePool([np.ascontiguousarray(part) for part in parts]),
            background.mixture_,
            background.least_variances_,
            max_iter=max_iter,
            tol=background.tol,
            relevance=relevance,
        )[0]
        for background, parts in zip(backgrounds, columns, strict=True)
    ]


class SpeakerMixtures(BaseSpeakerModel):
    """Each speaker's EM starts from a mixture of all speakers, which also serves as its prior.

    The features are split into ``_n_groups()`` equal groups of columns with a mixture each, so
    the arrays in ``speakers_`` are shaped ``(n_speakers, n_groups, n_gaussians, ...)``.
    """

    input_kind = "frames"
    n_gaussians: int | str
    max_iter: int
    relevance: float
    variance_floor: float
    random_state: RandomState
    n_jobs: int | None
    verbose: bool

    def _check_params(self) -> None:
        check_n_gaussians(self.n_gaussians)
        check_count("max_iter", self.max_iter)
        check_number("relevance", self.relevance, 0)
        check_number("variance_floor", self.variance_floor, 1e-6, 1)

    def _n_groups(self) -> int:
        return 1

    def _check_input(self, X: Any, *, fitting: bool) -> list[np.ndarray]:
        return [without_repeats(frames) for frames in super()._check_input(X, fitting=fitting)]

    def _learn(self, X: list[np.ndarray], codes: np.ndarray) -> None:
        pool, seed = FramePool(X), draw_seed(self.random_state)
        self.n_gaussians_ = resolve_size(self.n_gaussians, pool.n_frames, frames_each=50, most=64)
        sample = pool.sample(
            _BACKGROUND_FRAMES_EACH * self.n_gaussians_, np.random.default_rng(seed)
        )
        self.background_blur_ = 1.0 if codes.any() else _LONE_SPEAKER_BLUR
        self.backgrounds_ = [
            DiagonalGMM(
                self.n_gaussians_,
                _BACKGROUND_PASSES,
                variance_floor=self.variance_floor,
                random_state=seed,
                n_jobs=self.n_jobs,
            ).fit([columns])
            for columns in np.hsplit(sample, self._n_groups())
        ]

    def _model_speakers(self, X: list[np.ndarray], codes: np.ndarray) -> dict[str, np.ndarray]:
        speakers = list(
            parallel_map(
                partial(_adapt, self.backgrounds_, self.max_iter, self.relevance),
                [[X[row] for row in rows] for rows in group_rows(codes)],
                n_jobs=self.n_jobs,
                progress=self._name if self.verbose else None,
            )
        )
        return {
            field: np.array([[group[i] for group in groups] for groups in speakers], np.float32)
            for i, field in enumerate(Mixture._fields)
        }

    def _mixtures(self, ceiling: Any = np.inf) -> Mixture:
        """The speakers' mixtures, then the background's, along the first axis."""
        background = zip(*(gmm.mixture_ for gmm in self.backgrounds_), strict=True)
        pairs = zip(Mixture(**self.speakers_), background, strict=True)
        both = Mixture(*(np.concatenate([own, [last]], dtype=np.float32) for own, last in pairs))
        np.minimum(both.variances, ceiling, out=both.variances)
        both.variances[-1] *= self.background_blur_
        return both
