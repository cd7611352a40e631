"""``RIRReverberator``."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from sklspk._utils.seeds import RandomState
from sklspk.audio._audio import Audio, read_usable
from sklspk.audio._recordings import list_recordings
from sklspk.audio._samples import by_channel, resample
from sklspk.base import BaseCorruptor
from sklspk.corruption._convolution import reverberate


class RIRReverberator(BaseCorruptor):
    keeps_length = True

    def __init__(
        self,
        rir: Any = None,
        *,
        channel: int | None = None,
        when: str = "auto",
        random_state: RandomState = None,
    ) -> None:
        super().__init__(when=when, random_state=random_state)
        self.rir = rir
        self.channel = channel

    def _row_planner(self) -> Callable[[Audio, int], Self]:
        responses = list_recordings("rir", self.rir)

        def narrow(audio: Audio, seed: int) -> Any:
            stage = copy.copy(self)
            stage.rir = responses[seed % len(responses)]
            return stage

        return narrow

    def _corrupt(
        self, samples: np.ndarray, sample_rate: int, rng: np.random.Generator
    ) -> np.ndarray:
        response, rate = read_usable(self.rir)
        if self.channel is not None:
            response = np.ascontiguousarray(by_channel(response)[:, self.channel])
        return reverberate(samples, resample(response, rate, sample_rate))
