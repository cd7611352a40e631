"""``NoiseAugmenter``."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from sklspk._utils.params import Range, check_choice, check_count, check_number, check_range, draw
from sklspk._utils.seeds import RandomState
from sklspk.audio._audio import Audio, last_scene, source_header
from sklspk.audio._recordings import list_recordings
from sklspk.audio._samples import MAX_CHANNELS, by_channel, mean_power, mix_down
from sklspk.base import BaseCorruptor
from sklspk.corruption._convolution import convolve, read_response
from sklspk.corruption._levels import SNR_MODES, power_ratio
from sklspk.corruption._recorded_noise import audible_segment, noise_excerpt
from sklspk.corruption._synthetic_noise import SYNTHETIC_NOISES

_ATTEMPTS = 20


def _pick(bank: list[Any], count: int, rng: np.random.Generator) -> list[Any]:
    return [bank[i] for i in rng.choice(len(bank), count, replace=count > len(bank))]


class NoiseAugmenter(BaseCorruptor):
    """Add noise to each clip at a chosen level. The sum is not clipped.

    Parameters
    ----------
    noise : str, path, Audio, or a list of them
        ``"white"``, ``"pink"``, ``"brown"``, ``"tonal"``, ``"melody"`` (a ring tune), ``"babble"``
        (synthetic voices), or a file or folder of recordings. Each row gets one at random. Only
        the excerpt that it needs is read, and a short recording is looped. Up to 130 MB of short
        recordings that are used often stay decoded.
    snr_db : float or (low, high)
        The signal-to-noise ratio in dB, or a range to draw it from. None adds recordings at the
        level that they were recorded at.
    snr_mode : {"clip", "active", "segmental"}
        ``"clip"`` compares mean powers over the whole clip. ``"active"`` takes the speech's power
        over its active 20 ms blocks: those within 30 dB of the 95th percentile. ``"segmental"``
        averages the SNR in dB over the active blocks in which the noise sounds.
    noise_percent : float or (low, high), optional
        Instead of ``snr_db``, mix ``100 - p`` % of the speech with ``p`` % of the noise, in
        amplitude, after bringing the noise to the speech's level.
    snr_channel : int, optional
        Measure the level at this channel alone, instead of over all.
    n_sources : int
        Equally loud noises that sound at once, each picked by itself.
    rir : path, Audio, or a list of them, optional
        Room responses to play the noises through, a different one for each. Without them, a row
        from a simulated room with several microphones gets its noises at random places in that
        room. Failing that, a recording with the row's number of channels is used as it is, and
        any other noise is drawn anew for each channel.
    context : float
        Seconds of noise alone to add before and after. The SNR is still that over the clip.
    when, random_state
        See :class:`sklspk.base.BaseCorruptor`.
    """

    def __init__(
        self,
        noise: Any = "pink",
        snr_db: Range | None = (0.0, 20.0),
        *,
        snr_mode: str = "clip",
        noise_percent: Range | None = None,
        snr_channel: int | None = None,
        n_sources: int = 1,
        rir: Any = None,
        context: float = 0.0,
        when: str = "auto",
        random_state: RandomState = None,
    ) -> None:
        super().__init__(when=when, random_state=random_state)
        self.noise = noise
        self.snr_db = snr_db
        self.snr_mode = snr_mode
        self.noise_percent = noise_percent
        self.snr_channel = snr_channel
        self.n_sources = n_sources
        self.rir = rir
        self.context = context

    def _check_params(self) -> None:
        if self.snr_db is not None:
            check_range("snr_db", self.snr_db, -100, 200)
        check_choice("snr_mode", self.snr_mode, SNR_MODES)
        if self.noise_percent is not None:
            check_range("noise_percent", self.noise_percent, 0, 100)
        check_count("snr_channel", self.snr_channel, 0, MAX_CHANNELS - 1, also=[None])
        check_count("n_sources", self.n_sources, 1, 100)
        check_number("context (in seconds)", self.context, 0, 60)
        sources, _ = self._banks()
        if self._as_recorded() and any(isinstance(source, str) for source in sources):
            raise ValueError("snr_db=None keeps a recording's own level; synthetic noise has none.")

    def _as_recorded(self) -> bool:
        return self.snr_db is None and self.noise_percent is None

    def _banks(self) -> tuple[list[Any], list[Audio]]:
        responses = [] if self.rir is None else list_recordings("rir", self.rir)
        return list_recordings("noise", self.noise, keywords=SYNTHETIC_NOISES), responses

    def _row_planner(self) -> Callable[[Audio, int], Self]:
        sources, responses = self._banks()

        def narrow(audio: Audio, seed: int) -> Any:
            stage, rng = copy.copy(self), np.random.default_rng([seed, 1])
            stage.keeps_length = not self.context
            stage.noise = _pick(sources, self.n_sources, rng)
            stage.rir = _pick(responses, self.n_sources, rng) if responses else last_scene(audio)
            for i, source in enumerate(stage.noise):
                if isinstance(source, Audio) and source.path is None:
                    header = source_header(audio)
                    seconds = header.n_samples / header.sample_rate + 2 * self.context
                    stage.noise[i] = audible_segment(source, seconds, rng)
            return stage

        return narrow

    def _corrupt(
        self, samples: np.ndarray, sample_rate: int, rng: np.random.Generator
    ) -> np.ndarray:
        speech, margin = by_channel(samples), round(self.context * sample_rate)
        if self.noise_percent is None:
            speech_gain, noise_gain = 1.0, 10 ** (-draw(self.snr_db or 0, rng) / 20)
        else:
            noise_gain = draw(self.noise_percent, rng) / 100
            speech_gain = 1 - noise_gain
        shape = len(speech) + 2 * margin, speech.shape[1]
        for _ in range(_ATTEMPTS):
            noise = self._all_sources(shape, sample_rate, rng)
            during = noise[margin : margin + len(speech)]
            # A noise that sounds only in the margins would be deafening there at this SNR.
            if not margin or mean_power(during) > 0.05 * mean_power(noise):
                break
        if not self._as_recorded():
            if (self.snr_channel or 0) >= shape[1]:
                raise ValueError(f"snr_channel is {self.snr_channel}, but there are {shape[1]}.")
            at = slice(None) if self.snr_channel is None else [self.snr_channel]
            ratio = power_ratio(speech[:, at], during[:, at], sample_rate, self.snr_mode)
            noise *= noise_gain * ratio**0.5
        during += speech if speech_gain == 1 else speech_gain * speech
        return noise

    def _all_sources(
        self, shape: tuple[int, int], sample_rate: int, rng: np.random.Generator
    ) -> np.ndarray:
        first, *others = (self._source(i, shape, sample_rate, rng) for i in range(self.n_sources))
        level = mean_power(first) if others else 0
        for other in others:
            first += other * (1 if self._as_recorded() else (level / mean_power(other)) ** 0.5)
        return first

    def _source(
        self, number: int, shape: tuple[int, int], sample_rate: int, rng: np.random.Generator
    ) -> np.ndarray:
        def draw_one() -> np.ndarray:
            if isinstance(source := self.noise[number], Audio):
                return by_channel(noise_excerpt(source, shape[0], sample_rate, rng))
            return by_channel(SYNTHETIC_NOISES[source](shape[0], sample_rate, rng))

        noise = draw_one()
        if isinstance(self.rir, list):
            response = by_channel(read_response(self.rir[number], sample_rate))
            if response.shape[1] < shape[1]:
                raise ValueError(f"the noise's rir has fewer channels than the audio's {shape[1]}.")
        elif noise.shape == shape:
            return noise
        elif self.rir is not None and len(self.rir.microphones) == shape[1] > 1:
            response = self.rir.moved(rng).response(sample_rate, rng)
        else:
            channels = [noise, *(draw_one() for _ in range(1, shape[1]))]
            return np.column_stack([mix_down(channel) for channel in channels])
        return convolve(mix_down(noise), response[:, : shape[1]])
