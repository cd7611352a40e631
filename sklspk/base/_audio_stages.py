"""Base classes from audio to audio."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from sklspk._utils.errors import located
from sklspk._utils.params import check_choice
from sklspk._utils.seeds import RandomState, draw_seed, mix_seeds
from sklspk.audio._audio import Audio, has_steps, object_array, read_usable, row_key
from sklspk.audio._samples import check_usable
from sklspk.base._kinds import check_audio
from sklspk.base._stage import BaseStage, map_rows


def _deferred(stage: str, func: Any, seed: int | None, samples: np.ndarray, rate: int) -> Any:
    with located(f"in {stage}"):
        extra = () if seed is None else (np.random.default_rng(seed),)
        return func(check_usable(samples), rate, *extra)


class _AudioStage(TransformerMixin, BaseStage, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    input_kind = "audio"
    keeps_length = False

    def _defer(self, plan: Callable[[Audio], Audio], rows: list[Audio]) -> np.ndarray:
        def checked_plan(audio: Audio) -> Audio:
            # A bad clip that is free to read can be named now, while its row is known.
            if audio.path is None and not has_steps(audio):
                read_usable(audio)
            return plan(audio)

        return object_array(map_rows(checked_plan, rows, self._name))


class BaseAudioTransformer(_AudioStage, ABC):
    """A deterministic stage from audio to audio. Subclasses write ``_process``.

    Set the class attribute ``keeps_length`` if the output is always as long as the input.
    """

    @abstractmethod
    def _process(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        """New samples, at the same rate, from read-only ``(n,)`` or ``(n, n_channels)``."""

    def _learn(self, rows: list[Audio]) -> None:
        """Set any fitted attributes."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, and learn whatever the stage needs from the audio."""
        self._learn(self._check_input(X, fitting=True))
        self.is_fitted_ = True
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return ``Audio`` rows whose processing runs when their samples are read."""
        rows = self._check_input(X, fitting=False)
        step = partial(_deferred, self._name, copy.copy(self)._process, None)
        return self._defer(lambda audio: audio.map(step, keeps_length=self.keeps_length), rows)


class BaseCorruptor(_AudioStage, ABC):
    """A random stage from audio to audio. Subclasses write ``_corrupt``.

    A subclass with parameters of its own also takes ``when`` and ``random_state``. Set the class
    attribute ``keeps_length`` if the output is always as long as the input.

    Parameters
    ----------
    when : {"auto", "always", "fit"}
        What ``transform`` does. ``"always"`` corrupts, and ``"fit"`` passes audio through.
        ``"auto"`` passes it through after ``fit_transform``, which is how a Pipeline trains, and
        raises after a plain ``fit``.
    random_state : int, NumPy generator or None
        ``fit`` draws one seed from it. A row's corruption depends on that seed and the row alone.
    """

    def __init__(self, *, when: str = "auto", random_state: RandomState = None) -> None:
        self.when = when
        self.random_state = random_state

    @abstractmethod
    def _corrupt(
        self, samples: np.ndarray, sample_rate: int, rng: np.random.Generator
    ) -> np.ndarray:
        """New samples, at the same rate, from read-only ``(n,)`` or ``(n, n_channels)``."""

    def _row_planner(self) -> Callable[[Audio, int], Self]:
        """A function from a row and its seed to the stage that the row will hold on to.

        Override it to narrow a bank of recordings to the one that a row needs.
        """
        snapshot = copy.copy(self)
        return lambda audio, seed: snapshot

    def _validate_params_by_name(self) -> None:
        super()._validate_params_by_name()
        check_choice("when", self.when, ["auto", "always", "fit"])

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and draw the seed. No audio is read."""
        self._check_input(X, fitting=True)
        self.seed_ = draw_seed(self.random_state)
        self.corrupted_in_fit_ = False
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and always corrupt."""
        corrupted = self.fit(X).corrupt(X)
        self.corrupted_in_fit_ = True
        return corrupted

    def transform(self, X: Any) -> np.ndarray:
        """Corrupt the rows or pass them through, as ``when`` says."""
        rows = self._check_input(X, fitting=False)
        if self.when == "always":
            return self.corrupt(rows)
        if self.when == "auto" and not self.corrupted_in_fit_:
            raise ValueError(
                f"{self._name}.transform after a plain fit is ambiguous. For corrupted audio, call "
                "corrupt(X) or set when='always'; to pass it through, set when='fit'."
            )
        return object_array(rows)

    def corrupt(self, X: Any) -> np.ndarray:
        """Return corrupted ``Audio`` rows, whatever ``when`` is. It needs no ``fit``."""
        self._validate_params_by_name()
        rows = check_audio(X, self._name)
        seed = self.seed_ if hasattr(self, "seed_") else draw_seed(self.random_state)
        stage_for = self._row_planner()

        def plan(audio: Audio) -> Audio:
            row_seed = mix_seeds(seed, row_key(audio))
            stage = stage_for(audio, row_seed)
            step = partial(_deferred, self._name, stage._corrupt, row_seed)
            scene = getattr(stage, "_scene", None)
            return audio.map(step, keeps_length=stage.keeps_length, salt=row_seed, scene=scene)

        return self._defer(plan, rows)
