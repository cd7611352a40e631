"""``PitchVoicing``."""

import numpy as np

from sklspk.base import BaseFeaturizer
from sklspk.features._pitch_tracking import track_pitch
from sklspk.typing import FilePath
from sklspk.utils import check_number


class PitchVoicing(BaseFeaturizer):
    """Two columns: F0 in Hz, 0 where unvoiced, and the probability of voicing.

    A Viterbi search follows the peaks of the normalised cross-correlation. That needs only two
    harmonics, so it works on telephone speech without its fundamental.

    Parameters
    ----------
    f_min, f_max : float
        The range of F0 in Hz.
    hop : float
        Frame spacing in seconds.
    drop_silence, fill_band, sample_rate, cache_dir, n_jobs, verbose
        See :class:`sklspk.base.BaseFeaturizer`. Alone, it keeps every frame, so that frame i
        lies at ``i * hop`` seconds.
    """

    def __init__(
        self,
        f_min: float = 60.0,
        f_max: float = 400.0,
        *,
        hop: float = 0.01,
        drop_silence: bool = False,
        fill_band: bool = False,
        sample_rate: int | None = None,
        cache_dir: FilePath | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            drop_silence=drop_silence,
            fill_band=fill_band,
            sample_rate=sample_rate,
            cache_dir=cache_dir,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.f_min = f_min
        self.f_max = f_max
        self.hop = hop

    def _check_params(self) -> None:
        check_number("f_min", self.f_min, 20, 1000)
        check_number("f_max", self.f_max, 1.1 * self.f_min, 1200)
        check_number("hop (in seconds)", self.hop, 0.001, 1)

    def _featurize(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        return track_pitch(samples, sample_rate, f_min=self.f_min, f_max=self.f_max, hop=self.hop)
