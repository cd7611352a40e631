"""``WaveletJFK``."""

import copy
from functools import partial
from typing import Literal, Self

import numpy as np

from sklspk.audio import Audio, mean_power, read_mono, read_only
from sklspk.base import BaseFeaturizer, check_speakers, on_row
from sklspk.features._filterbank import mel_points
from sklspk.features._jump_function import N_BINS, gabor_bands, histogram, jump_density, jump_mass
from sklspk.speech import block_size, find_band, full_band, prepare_speech
from sklspk.trials import group_rows
from sklspk.typing import FilePath, Labels, Rows
from sklspk.utils import check_choice, check_count, check_number

_ENOUGH_RATE = 5000  # a narrow band's histogram gains nothing from more samples
_SHORTEST = 0.1
_PIECE_SECONDS = 30
_HIGHEST_FREQUENCY = 8.0
_FLOOR = 0.05
_GRID = np.linspace(-6, 6, 241)
_MOST_INTERVAL_ROWS = 1000
_BAND_ROWS = 16
_LEAST_MASS = 0.003  # of a band's variance
_LEAST_LEVEL = 0.002  # of the mean band's level


def standard_histogram(band: np.ndarray) -> tuple[np.ndarray, float]:
    variance = mean_power(band) + 1e-30
    return histogram(band.reshape(-1), variance**-0.5), variance


def standard_jfk(counts: np.ndarray, x: np.ndarray) -> np.ndarray:
    return jump_density(counts, x, highest=_HIGHEST_FREQUENCY, floor=_FLOOR)


def _levels(bands: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """``(3, n_bands)``: the variance in jumps, from bands cut into 20 ms blocks."""
    powers = np.einsum("bti,bti->bt", bands, bands) + np.float32(1e-30)
    vowel_bands = (centres > 200) & (centres < 1900)
    order = np.argsort(powers[vowel_bands if vowel_bands.any() else slice(None)].sum(axis=0))
    rest, vowels = np.array_split(order, 2)
    # Only beside some pauses does a JFK show which part of the vowels is steady noise.
    pauses = np.argsort(np.log(powers).sum(axis=0))[: max(1, len(order) // 6)]
    measures = np.empty((3, len(bands), N_BINS + 1))
    for b, band in enumerate(bands):
        for i, blocks in enumerate([np.r_[vowels, pauses, pauses, pauses], rest, slice(None)]):
            measures[i, b, :-1], measures[i, b, -1] = standard_histogram(band[blocks])
    return measures[..., -1] * np.maximum(jump_mass(measures[..., :-1]), _LEAST_MASS)


class WaveletJFK(BaseFeaturizer):
    """One vector for each clip, from the Jump Function Kolmogorov (JFK) of its wavelet bands.

    The JFK of speech plus noise is the sum of theirs, and Gaussian noise has all of its own at
    zero. What lies away from zero therefore describes the speech, whatever steady noise is added.

    Follow it with ``LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")``. It needs some
    dozens of clips for each speaker.

    Parameters
    ----------
    n_bands : int
        Zero-phase Gabor filters, on mel-spaced centres.
    output : {"levels", "curves"}
        ``"levels"`` gives ``3 * n_bands`` columns: the log of each band's JFK mass away from zero,
        less the mean over bands, for the vowels, for the rest and for the whole clip. ``"curves"``
        is the paper's: each band's JFK at unit variance, on ``n_points`` over its interval.
    n_points : int
    confidence : float
        A speaker's interval is where their JFK exceeds this share of its peak. A band's interval
        covers all speakers' in ``fit``, or all rows' without y.
    drop_silence, fill_band, sample_rate, cache_dir, n_jobs, verbose
        See :class:`sklspk.base.BaseFeaturizer`. Filling is not enough for this stage, so with
        ``fill_band`` it refuses a clip that has half the band of those that it was fitted on.

    Attributes
    ----------
    intervals_ : ndarray of shape (n_bands, 2)
        In standard deviations; learned for ``output="curves"``.
    """

    output_kind = "vectors"

    def __init__(
        self,
        n_bands: int = 24,
        *,
        output: Literal["levels", "curves"] = "levels",
        n_points: int = 100,
        confidence: float = 0.7,
        drop_silence: bool = True,
        fill_band: bool = True,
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
        self.n_bands = n_bands
        self.output = output
        self.n_points = n_points
        self.confidence = confidence

    def _check_params(self) -> None:
        check_count("n_bands", self.n_bands, 2, 128)
        check_choice("output", self.output, ["levels", "curves"])
        check_count("n_points", self.n_points, 2, 10_000)
        check_number("confidence", self.confidence, 0, 0.999)

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Settle the sample rate and, for curves, learn the intervals."""
        if super().fit(X).output == "levels":
            return self
        rows = self._check_input(X, fitting=False)
        labels = np.arange(len(rows)) if y is None else check_speakers(y, len(rows), self._name)
        step = -(-len(rows) // _MOST_INTERVAL_ROWS)
        curves = np.array(list(self._map_rows(partial(self._row_curves, _GRID), rows[::step])))
        inside = np.zeros((self.n_bands, len(_GRID)), bool)
        for own in group_rows(np.unique(labels[::step], return_inverse=True)[1]):
            mean = curves[own].mean(axis=0)
            inside |= mean >= self.confidence * mean.max(axis=1, keepdims=True)
        self.intervals_ = np.array([_GRID[band][[0, -1]] for band in inside])
        return self

    def _learn(self, rows: list[Audio]) -> None:
        def is_narrow(audio: Audio) -> bool:
            return self._is_narrow(read_mono(audio, self.sample_rate_))

        sample = list(enumerate(rows))[:: -(-len(rows) // _BAND_ROWS)] if self.fill_band else []
        self.knows_narrow_bands_ = any(on_row(is_narrow, self._name, row) for row in sample)

    def fit_transform(self, X: Rows, y: Labels | None = None) -> Rows:
        """Fit, and return the training rows' vectors, whatever their bands."""
        tolerant = copy.copy(self.fit(X, y))
        tolerant.knows_narrow_bands_ = True
        return tolerant.transform(X)

    def _is_narrow(self, samples: np.ndarray) -> bool:
        speech = prepare_speech(read_only(samples), self.sample_rate_, fill=False)
        return find_band(speech, self.sample_rate_).high < 0.6 * full_band(self.sample_rate_).high

    def _prepared(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        if self.fill_band and not self.knows_narrow_bands_ and self._is_narrow(samples):
            raise ValueError(
                "the clip has a much narrower band than the training clips, as telephone speech "
                "does, and a classifier of JFK vectors would misjudge it. Fit with "
                "sample_rate=8000, on audio of the same kind."
            )
        return super()._prepared(samples, sample_rate)

    def _row_curves(self, x: np.ndarray, audio: Audio) -> np.ndarray:
        return self._curves(
            super()._prepared(read_mono(audio, self.sample_rate_), self.sample_rate_),
            self.sample_rate_,
            x,
        )

    def _pieces(self, samples: np.ndarray, sample_rate: int) -> list[np.ndarray]:
        """Long clips are taken in parts and averaged, which bounds the memory."""
        if len(samples) < _SHORTEST * sample_rate:
            raise ValueError(f"the clip is too short: a JFK needs {_SHORTEST} s. Remove the row.")
        pieces = np.array_split(samples, -(-len(samples) // (_PIECE_SECONDS * sample_rate)))
        return [piece for piece in pieces if np.ptp(piece) > 0]

    def _curves(self, samples: np.ndarray, sample_rate: int, x: np.ndarray) -> np.ndarray:
        counts = np.zeros(1)
        for piece in self._pieces(samples, sample_rate):
            bands = gabor_bands(piece, sample_rate, self.n_bands)
            counts = counts + np.array([standard_histogram(band)[0] for band in bands])
        return standard_jfk(counts, x)

    def _featurize(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        if self.output == "curves":
            return self._curves(
                samples,
                sample_rate,
                np.linspace(self.intervals_[:, 0], self.intervals_[:, 1], self.n_points).T,
            ).ravel()
        every = max(1, sample_rate // _ENOUGH_RATE)
        size, centres = (
            block_size(sample_rate) // every,
            mel_points(self.n_bands, 0, sample_rate / 2)[1:-1],
        )
        levels = np.zeros((3, self.n_bands))
        for piece in self._pieces(samples, sample_rate):
            bands = np.array([*gabor_bands(piece, sample_rate, self.n_bands, every=every)])
            blocks = bands[:, : bands.shape[1] // size * size].reshape(self.n_bands, -1, size)
            levels += _levels(blocks, centres)
        logs = np.log(levels + _LEAST_LEVEL * levels.mean(axis=1, keepdims=True))
        return (logs - logs.mean(axis=1, keepdims=True)).ravel()
