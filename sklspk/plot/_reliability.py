"""``StreamReliabilityDisplay``."""

from typing import Any, Self

import numpy as np

from sklspk.base._kinds import is_recording
from sklspk.plot._axes import Display
from sklspk.recognizers._reach import final_input, final_step


class StreamReliabilityDisplay(Display):
    """Which streams the union model relied on, frame by frame, in one clip.

    Parameters
    ----------
    reliability : ndarray of shape (n_frames, n_streams)
        One row's result of ``UnionGMMClassifier.stream_reliability``.

    Attributes
    ----------
    ax_, figure_, image_
    """

    def __init__(self, reliability: np.ndarray) -> None:
        self.reliability = reliability

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, *, row: int = 0, ax: Any = None) -> Self:
        """Plot one clip, or one ``row`` of X, under a fitted model that ends in the union model."""
        clips = [X] if is_recording(X) else [list(X)[row]]
        while not hasattr(final := final_step(estimator), "stream_reliability"):
            if not hasattr(final, "estimator_"):
                raise TypeError("Stream reliability needs a model that ends in UnionGMMClassifier.")
            clips, estimator = final_input(estimator, clips), final.estimator_
        return cls(final.stream_reliability(final_input(estimator, clips))[0]).plot(ax)

    def plot(self, ax: Any = None, **image_params: Any) -> Self:
        """Draw on ``ax``, or on a new figure."""
        style = {
            "origin": "lower",
            "aspect": "auto",
            "interpolation": "nearest",
            "vmin": 0,
            "vmax": 1,
        }
        ax = self._use_axes(ax)
        self.image_ = ax.imshow(self.reliability.T, **style | image_params)
        ax.set(xlabel="Frame", ylabel="Stream (static bands upwards, then their deltas)")
        self.figure_.colorbar(self.image_, ax=ax, label="Probability of being relied on")
        return self
