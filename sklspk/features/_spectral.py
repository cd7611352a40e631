"""What the featurizers built on a mel filter bank share."""

import numpy as np
from scipy.ndimage import convolve1d

from sklspk._utils.params import check_choice, check_number
from sklspk.audio._activity import is_active
from sklspk.base import BaseFeaturizer
from sklspk.features._filterbank import TAPERS, floored_log, mel_energies

_NOISE_QUANTILE = 0.2
_LEAST_KEPT = 0.1


def subtract_steady_noise(energies: np.ndarray, sounding: np.ndarray) -> np.ndarray:
    """Smooth ``(n_frames, n_filters)`` over three frames, and take off each filter's noise floor.

    The floor is a low quantile over the ``sounding`` frames. No filter looks at another.
    """
    smooth = convolve1d(energies, [1 / 3] * 3, axis=0, mode="nearest")
    ordered = np.ascontiguousarray(smooth[sounding].T)
    ordered.sort()
    noise = ordered[:, int(_NOISE_QUANTILE * ordered.shape[1])]
    return np.maximum(smooth - noise, _LEAST_KEPT * smooth)


class SpectralFeaturizer(BaseFeaturizer):
    denoise: bool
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

    def _log_energies(self, mel: np.ndarray, powers: np.ndarray) -> np.ndarray:
        if self.denoise:
            mel = subtract_steady_noise(mel, is_active(powers, range_db=80))
        return floored_log(mel)
