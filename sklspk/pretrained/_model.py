"""A network behind its front end: from samples of any length to one vector."""

import hashlib
from functools import partial
from typing import NamedTuple

import numpy as np

from sklspk.audio import read_only
from sklspk.pretrained._front_end import FrontEnd
from sklspk.pretrained._identity import probe
from sklspk.pretrained._memo import vectors
from sklspk.pretrained._network import Network

_SHORTEST = 0.1  # seconds
_LONGEST_PIECE = 20  # seconds; a network's memory grows with the length
_FEWEST_FRAMES = 16  # a ResNet keeps one frame in eight, and takes the deviation of those


class Model(NamedTuple):
    network: Network
    front_end: FrontEnd

    def fingerprint(self) -> np.ndarray:
        known = self.network.fingerprints
        if self.front_end not in known:
            vector = self._embed(probe(self.front_end.sample_rate))
            if not (np.isfinite(vector).all() and vector.any()):
                raise ValueError(
                    f"{self.network.path} gives NaN, infinity or only zeros, so its weights are "
                    "damaged. Delete it and fetch it again."
                )
            known[self.front_end] = vector
        return known[self.front_end].copy()

    def embed(self, samples: np.ndarray) -> np.ndarray:
        if (seconds := len(samples) / self.front_end.sample_rate) < _SHORTEST:
            raise ValueError(
                f"the clip is too short: it has {seconds:.3f} s of sound, and the network needs "
                f"{_SHORTEST} s. Remove the row."
            )
        samples = read_only(np.ascontiguousarray(samples, np.float32))
        clip = hashlib.sha256(samples.data).digest()
        key = self.network.checksum, self.network.providers, self.front_end, clip
        return vectors.get(key, partial(self._embed, samples))

    def _embed(self, samples: np.ndarray) -> np.ndarray:
        n_pieces = -(-len(samples) // (_LONGEST_PIECE * self.front_end.sample_rate))
        if n_pieces == 1:
            return self._embed_piece(samples)
        pieces = np.array_split(samples, n_pieces)
        # Digital silence has one vector, which would draw all padded recordings together.
        sounding = [piece for piece in pieces if np.ptp(piece)] or pieces
        return np.mean([self._embed_piece(piece) for piece in sounding], axis=0)

    def _embed_piece(self, samples: np.ndarray) -> np.ndarray:
        features = self.front_end.features(samples)
        if len(features) < _FEWEST_FRAMES:
            features = np.tile(features, (-(-_FEWEST_FRAMES // len(features)), 1))
        return self.network.run(features)
