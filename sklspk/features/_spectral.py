"""What the featurizers built on a mel filter bank share."""

import numpy as np

from sklspk._utils.params import check_choice, check_number
from sklspk.base import BaseFeaturizer
from sklspk.features._filterbank import TAPERS, mel_energies


class SpectralFeaturizer(BaseFeaturizer):
    window: float
    hop: float
    taper: str
    preemphasis: float
    f_min: float
    f_max: float | None

    def _check_params(self) -> None:
        check_number("window (in seconds)", self.window, 0.002, 1)
        check_number("hop (in seconds)", self.hop, 0.001, 1)
        check_choice("taper", self.taper, TAPERS)
        check_number("preemphasis", self.preemphasis, 0, 1)
        check_number("f_min", self.f_min, 0)
        if self.f_max is not None:
            check_number("f_max", self.f_max, self.f_min + 1)

    def _mel_energies(
        self, samples: np.ndarray, sample_rate: int, n_filters: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return mel_energies(
            samples,
            sample_rate,
            n_filters=n_filters,
            window=self.window,
            hop=self.hop,
            taper=self.taper,
            preemphasis=self.preemphasis,
            f_min=self.f_min,
            f_max=self.f_max,
        )
