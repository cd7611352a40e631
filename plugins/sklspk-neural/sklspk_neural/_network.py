"""A checkpoint, loaded once in each process."""

import hashlib
import threading
from bisect import bisect_left
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

_LONGEST_PIECE = 20  # seconds; attention grows with the square of the length
_SHORTEST = 0.4
_loading = threading.Lock()


class Network:
    def __init__(self, name: str, layer: int | None) -> None:
        safe: dict[str, Any] = {"trust_remote_code": False}
        try:
            config = transformers.AutoConfig.from_pretrained(name, **safe)
            self.has_head = any(kind.endswith("ForXVector") for kind in config.architectures or ())
            loader = (
                transformers.AutoModelForAudioXVector if self.has_head else transformers.AutoModel
            )
            model = loader.from_pretrained(name, **safe).float().eval()
            self.extractor = transformers.AutoFeatureExtractor.from_pretrained(name, **safe)
        except OSError as error:
            raise ValueError(
                f"Cannot load the model {name!r}. Check its name or folder: {error}"
            ) from error
        self.model = model.get_encoder() if config.is_encoder_decoder else model
        self.layer = max(1, config.num_hidden_layers // 4) if layer is None else layer
        if not 0 <= self.layer <= config.num_hidden_layers:
            raise ValueError(f"layer must be from 0 to {config.num_hidden_layers}; got {layer}.")
        self.sample_rate = int(self.extractor.sampling_rate)
        self.longest = self._find_longest()
        digest = hashlib.sha256()
        for key, weights in self.model.named_parameters():
            if "masked_spec_embed" not in key:  # some checkpoints lack it, and it is drawn anew
                digest.update(weights.detach().reshape(-1)[:4096].numpy().tobytes())
        self.checksum = digest.hexdigest()

    def _features(self, samples: np.ndarray) -> torch.Tensor:
        inputs = self.extractor(samples, sampling_rate=self.sample_rate, return_tensors="pt")
        return inputs[self.extractor.model_input_names[0]]

    def _find_longest(self) -> int:
        """The most samples to embed at once.

        Some extractors cut a clip short without a word, and each names its limit differently, so
        the limit is found by trial.
        """
        step, most = self.sample_rate // 10, _LONGEST_PIECE * self.sample_rate
        noise = np.random.default_rng(0).normal(0, 0.1, most).astype(np.float32)

        def drops_the_end(length: int) -> bool:
            turned = np.r_[noise[: length - step], noise[length - step : length][::-1]]
            return torch.allclose(self._features(noise[:length]), self._features(turned), atol=1e-4)

        if not drops_the_end(most):
            return most
        lengths = range(round(_SHORTEST * self.sample_rate), most, step)
        # The last step that is heard may be heard only in part.
        return lengths[max(0, bisect_left(lengths, True, key=drops_the_end) - 2)]

    def _embed_piece(self, samples: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            outputs = self.model(self._features(samples), output_hidden_states=True)
        if self.has_head:
            return outputs.embeddings[0].numpy()
        states = outputs.hidden_states[self.layer][0].numpy()
        # Whisper pads every clip to one length, and the padding says nothing of the speaker.
        states = states[
            : round(len(states) * len(samples) / getattr(self.extractor, "n_samples", len(samples)))
        ]
        return np.r_[states.mean(axis=0), states.std(axis=0)]

    def embed(self, samples: np.ndarray) -> np.ndarray:
        if len(samples) < _SHORTEST * self.sample_rate:
            raise ValueError(
                f"the clip is too short: the model needs {_SHORTEST} s. Remove the row."
            )
        pieces = np.array_split(samples, -(-len(samples) // self.longest))
        return np.mean([self._embed_piece(piece.copy()) for piece in pieces], axis=0)


_cached = lru_cache(maxsize=2)(Network)


def load_network(name: str, layer: int | None) -> Network:
    with _loading:
        return _cached(name, layer)
