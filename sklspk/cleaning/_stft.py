"""Short-time spectra, a span of frames at a time, so that long recordings need little memory."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

_OVERLAP = 4
_SPAN_SECONDS = 20


class Spectrogram:
    """The Hann-windowed frames of samples ``(n, n_channels)``."""

    def __init__(self, samples: np.ndarray, sample_rate: int, window: float) -> None:
        self.hop = fft.next_fast_len(round(window * sample_rate / _OVERLAP), real=True)
        self.size, self.n_samples = _OVERLAP * self.hop, len(samples)
        self.taper = np.hanning(self.size + 1)[:-1].astype(np.float32)
        padded = np.pad(samples.T, [(0, 0), (self.size - self.hop, self.size - 1)])
        self.frames = sliding_window_view(padded, self.size, axis=1)[:, :: self.hop]
        self.starts = (np.arange(self.frames.shape[1]) + 1 - _OVERLAP) * self.hop
        self.n_spans = max(1, round(len(samples) / sample_rate / _SPAN_SECONDS))

    def spectra(self, frames: np.ndarray | slice) -> np.ndarray:
        """``(n_frequencies, n_channels, n_frames)``."""
        spectra = fft.rfft(self.frames[:, frames] * self.taper)
        return np.ascontiguousarray(spectra.transpose(2, 0, 1))

    def filtered(self, func: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """The samples of ``func(spectra, frame_numbers)``, taken over each span in turn."""
        out = np.zeros(0)
        for span in np.array_split(np.arange(len(self.starts)), self.n_spans):
            spectra = func(self.spectra(span), span).transpose(1, 2, 0)
            pieces = fft.irfft(spectra, self.size) * (self.taper / 1.5)
            if not out.size:
                out = np.zeros((len(pieces), len(self.starts) + _OVERLAP, self.hop), np.float32)
            for i, quarter in enumerate(np.split(pieces, _OVERLAP, axis=2)):
                out[:, span[0] + i : span[-1] + i + 1] += quarter
        return out.reshape(len(out), -1)[:, self.size - self.hop :][:, : self.n_samples].T


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def trace(matrices: np.ndarray) -> np.ndarray:
    return np.einsum("...ii->...", matrices).real


def loaded(covariances: np.ndarray, share: float = 1e-4) -> np.ndarray:
    """With a little added to the diagonal, so that dead or identical channels stay invertible."""
    powers = trace(covariances) / covariances.shape[-1]
    extra = share * powers + 1e-10 * powers.mean() + 1e-30
    return covariances + extra[:, None, None] * np.eye(covariances.shape[-1])
