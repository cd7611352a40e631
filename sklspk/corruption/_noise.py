"""``NoiseAugmenter``."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from sklspk._utils.params import Range, check_choice, check_range, draw
from sklspk._utils.seeds import RandomState
from sklspk.audio._audio import Audio, source_header
from sklspk.audio._recordings import list_recordings
from sklspk.audio._samples import by_channel, mix_down
from sklspk.base import BaseCorruptor
from sklspk.corruption._levels import SNR_MODES, power_ratio
from sklspk.corruption._recorded_noise import audible_segment, noise_excerpt
from sklspk.corruption._synthetic_noise import SYNTHETIC_NOISES


class NoiseAugmenter(BaseCorruptor):
    """Add noise to each clip at a chosen level. The sum is not clipped.

    Parameters
    ----------
    noise : str, path, Audio, or a list of them
        ``"white"``, ``"pink"``, ``"brown"``, ``"tonal"``, ``"melody"`` (a ring tune), ``"babble"``
        (synthetic voices), or a file or folder of recordings. Each row gets one at random. Only
        the excerpt that it needs is read, and a short recording is looped.
    snr_db : float or (low, high)
        The signal-to-noise ratio in dB, or a range to draw it from.
    snr_mode : {"clip", "active", "segmental"}
        ``"clip"`` compares mean powers over the whole clip. ``"active"`` takes the speech's power
        over its active 20 ms blocks: those within 30 dB of the 95th percentile. ``"segmental"``
        averages the SNR in dB over the active blocks in which the noise sounds.
    noise_percent : float or (low, high), optional
        Instead of ``snr_db``, mix ``100 - p`` % of the speech with ``p`` % of the noise, in
        amplitude, after bringing the noise to the speech's level.
    when, random_state
        See :class:`sklspk.base.BaseCorruptor`.
    """

    keeps_length = True

    def __init__(
        self,
        noise: Any = "pink",
        snr_db: Range = (0.0, 20.0),
        *,
        snr_mode: str = "clip",
        noise_percent: Range | None = None,
        when: str = "auto",
        random_state: RandomState = None,
    ) -> None:
        super().__init__(when=when, random_state=random_state)
        self.noise = noise
        self.snr_db = snr_db
        self.snr_mode = snr_mode
        self.noise_percent = noise_percent

    def _check_params(self) -> None:
        check_range("snr_db", self.snr_db, -100, 200)
        check_choice("snr_mode", self.snr_mode, SNR_MODES)
        if self.noise_percent is not None:
            check_range("noise_percent", self.noise_percent, 0, 100)
        self._sources()

    def _sources(self) -> list[Any]:
        return list_recordings("noise", self.noise, keywords=SYNTHETIC_NOISES)

    def _row_planner(self) -> Callable[[Audio, int], Self]:
        sources = self._sources()

        def narrow(audio: Audio, seed: int) -> Any:
            stage = copy.copy(self)
            stage.noise = source = sources[seed % len(sources)]
            if isinstance(source, Audio) and source.path is None:
                header = source_header(audio)
                seconds = header.n_samples / header.sample_rate
                stage.noise = audible_segment(source, seconds, np.random.default_rng([seed, 1]))
            return stage

        return narrow

    def _corrupt(
        self, samples: np.ndarray, sample_rate: int, rng: np.random.Generator
    ) -> np.ndarray:
        if self.noise_percent is None:
            speech_gain, noise_gain = 1.0, 10 ** (-draw(self.snr_db, rng) / 20)
        else:
            noise_gain = draw(self.noise_percent, rng) / 100
            speech_gain = 1 - noise_gain
        noise = self._draw_noise(len(samples), by_channel(samples).shape[1], sample_rate, rng)
        noise = noise.reshape(samples.shape)
        noise *= noise_gain * power_ratio(samples, noise, sample_rate, self.snr_mode) ** 0.5
        noise += samples if speech_gain == 1 else speech_gain * samples
        return noise

    def _draw_noise(
        self, n_samples: int, n_channels: int, sample_rate: int, rng: np.random.Generator
    ) -> np.ndarray:
        def draw_one() -> np.ndarray:
            if isinstance(self.noise, Audio):
                return noise_excerpt(self.noise, n_samples, sample_rate, rng)
            return SYNTHETIC_NOISES[self.noise](n_samples, sample_rate, rng)

        first = draw_one()
        if by_channel(first).shape[1] == n_channels:
            return first
        channels = [first, *(draw_one() for _ in range(1, n_channels))]
        return np.column_stack([mix_down(channel) for channel in channels])
