"""Random frequency responses."""

import numpy as np
from scipy import fft

_KNOTS = 8


def random_equalizer(deviation_db: float, sample_rate: int, rng: np.random.Generator) -> np.ndarray:
    """A zero-phase filter whose gain in dB wanders smoothly along the mel scale."""
    size = 2 * (sample_rate // 100)
    mel = np.log1p(fft.rfftfreq(size, 1 / sample_rate) / 700)
    ripples = np.cos(np.pi * np.outer(mel / mel[-1], np.arange(1, _KNOTS + 1)))
    strengths = 1 / np.sqrt(np.arange(1, _KNOTS + 1))
    gains_db = ripples @ rng.normal(
        0, deviation_db * strengths / np.sqrt(strengths @ strengths / 2)
    )
    taps = np.roll(fft.irfft(10 ** (gains_db / 20)), size // 2)
    return (np.append(taps, 0) * np.hanning(size + 1)).astype(np.float32)
