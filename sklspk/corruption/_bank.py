"""Keeps noises and room responses decoded, since every row would read them again."""

import threading
from collections import Counter
from collections.abc import Hashable

from sklspk.audio import Audio, has_steps, in_memory, recipe, source_header
from sklspk.utils import located

_LARGEST_RECORDING = 2**21
_MOST_VALUES = 2**25
_USES_TO_KEEP = 3


class _Bank:
    """First come, first kept. With eviction, a large folder would be decoded over and over."""

    def __init__(self) -> None:
        self.recordings: dict[Hashable, Audio] = {}
        self.uses: Counter[Hashable] = Counter()
        self.n_values = 0
        self.lock = threading.Lock()

    def fetch(self, recording: Audio) -> Audio:
        """The same recording: in memory if it is short and much used, and else as it is."""
        if recording.path is None or has_steps(recording):
            return recording
        with located(recording):
            key = recipe(recording)
            self.uses[key] += 1
            if key not in self.recordings and self.uses[key] >= _USES_TO_KEEP:
                self._admit(key, recording)
        return self.recordings.get(key, recording)

    def _admit(self, key: Hashable, recording: Audio) -> None:
        header = source_header(recording)
        size = header.n_samples * header.n_channels
        with self.lock:
            if key not in self.recordings and size <= min(
                _LARGEST_RECORDING, _MOST_VALUES - self.n_values
            ):
                self.recordings[key] = in_memory(recording)
                self.n_values += size


fetch = _Bank().fetch
