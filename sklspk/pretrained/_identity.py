"""Knows a model by its vector for a fixed sound, since equal weights come in different files."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from sklspk.audio import read_only

_TOLERANCE = 5e-3  # of the vector's length; a GPU's TF32 products keep only three digits
# 200 frames fill one of CAM++'s pooling segments. Exporters differ over a segment that is not full.
_SECONDS = 2.02


@lru_cache(maxsize=4)
def probe(sample_rate: int) -> np.ndarray:
    """Gliding vowels over hiss. Saved models depend on it, so it must never change."""
    t = np.arange(round(_SECONDS * sample_rate)) / sample_rate
    pitch = 140 + 30 * np.sin(2 * np.pi * 0.9 * t)
    phase = 2 * np.pi * np.cumsum(pitch) / sample_rate
    formants = [
        centre + swing * np.sin(2 * np.pi * rate * t)
        for centre, swing, rate in [(550, 200, 2.3), (1500, 500, 1.7), (2600, 250, 1.1)]
    ]
    voice = np.zeros_like(t)
    for k in range(1, 23):
        voice += (
            np.sin(k * phase) / k * sum(1 / (1 + ((k * pitch - f) / 90) ** 2) for f in formants)
        )
    hiss = np.random.RandomState(0).uniform(-1, 1, len(t))  # the one stream that NumPy has frozen
    syllables = np.sin(2 * np.pi * 1.5 * t) ** 2
    # The faint stretch lies at the floor of the filter bank, and so shows the scale of the samples.
    level = np.where(np.abs(t - 1) < 0.1, 1e-4, 1)
    return read_only((level * (syllables * voice + 0.003 * hiss)).astype(np.float32))


def same_model(fingerprint: np.ndarray, other: np.ndarray) -> bool:
    return fingerprint.shape == other.shape and bool(
        np.linalg.norm(fingerprint - other) <= _TOLERANCE * np.linalg.norm(other)
    )


@cache
def default_fingerprint() -> np.ndarray:
    """Made by scripts/fingerprint_default_model.py."""
    return np.load(Path(__file__).with_name("default_fingerprint.npy"))
