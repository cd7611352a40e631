"""A checkpoint, loaded once in each process."""

import hashlib
import threading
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
        digest = hashlib.sha256()
        for key, weights in self.model.named_parameters():
            if "masked_spec_embed" not in key:  # some checkpoints lack it, and it is drawn anew
                digest.update(weights.detach().reshape(-1)[:4096].numpy().tobytes())
        self.checksum = digest.hexdigest()

    def _embed_piece(self, samples: np.ndarray) -> np.ndarray:
        inputs = self.extractor(samples, sampling_rate=self.sample_rate, return_tensors="pt")
        with torch.inference_mode():
            outputs = self.model(
                inputs[self.extractor.model_input_names[0]], output_hidden_states=True
            )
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
        pieces = np.array_split(samples, -(-len(samples) // (_LONGEST_PIECE * self.sample_rate)))
        return np.mean([self._embed_piece(piece.copy()) for piece in pieces], axis=0)


_cached = lru_cache(maxsize=2)(Network)


def load_network(name: str, layer: int | None) -> Network:
    with _loading:
        return _cached(name, layer)
