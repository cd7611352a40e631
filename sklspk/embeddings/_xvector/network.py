"""The network: convolutions, pooling over time, and a projection.

Every layer is a convolution and a batch normalisation. Its parameters are ``weights``, and an
``affine`` pair of gain and bias.
"""

from typing import NamedTuple, Self

import numpy as np

from sklspk.embeddings._xvector import layers
from sklspk.embeddings._xvector.convolution import Window, convolve, input_gradient, weight_gradient

_NO_FLOOR = -3e38


class Layer(NamedTuple):
    window: Window
    n_channels: int
    floor: float = 0.0
    pools_first: bool = False


class Plan(NamedTuple):
    layers: list[Layer]
    margin: int  # zero bands on each side, so that windows also centre on the lowest and highest

    def reach(self) -> int:
        """The frames that one output of the layers before the pooling sees."""
        frames = 1
        for layer in reversed(self.layers):
            frames = (frames - 1) * layer.window.time_stride + layer.window.times
        return frames

    def as_table(self) -> np.ndarray:
        return np.array([(*w, size, floor == 0, pools) for w, size, floor, pools in self.layers])

    @classmethod
    def from_table(cls, table: np.ndarray, margin: int) -> Self:
        layers = [
            Layer(Window(*window), size, 0.0 if rectified else _NO_FLOOR, bool(pools))
            for *window, size, rectified, pools in table.tolist()
        ]
        return cls(layers, margin)


class Trace(NamedTuple):
    """What a layer's gradient needs of the forward pass."""

    x: np.ndarray
    z: np.ndarray
    moments: np.ndarray
    out: np.ndarray


_LOCAL_LAYERS = [
    Layer(Window(5, 5, 2, 2), 16),
    Layer(Window(3, 3), 32),
    Layer(Window(3, 3, 2, 2), 32),
]


def _padded(crops: np.ndarray, margin: int) -> np.ndarray:
    """With the margin, and less each band's mean, which is all that a fixed channel moves."""
    n_crops, n_frames, n_bands = crops.shape
    out = np.zeros((n_crops, n_frames, n_bands + 2 * margin, 1), np.float32)
    means = np.full(n_frames, 1 / n_frames, np.float32) @ crops
    np.subtract(crops, means[:, None], out=out[:, :, margin:-margin, 0])
    return out


def architecture(n_bands: int, n_components: int) -> Plan:
    reach = Plan(_LOCAL_LAYERS, 0).reach()  # in bands too, as their windows are square
    margin = max(4, (reach + 1 - n_bands) // 2)
    shape = 1, reach, n_bands + 2 * margin
    for layer in _LOCAL_LAYERS:
        shape = layer.window.output_shape(shape)
    stack = [
        *_LOCAL_LAYERS,
        Layer(Window(1, shape[2]), 160),
        Layer(Window(1, 1), 512),
        Layer(Window(1, 1), n_components, _NO_FLOOR, pools_first=True),
    ]
    return Plan(stack, margin)


def initial_parameters(plan: Plan, rng: np.random.Generator) -> list[np.ndarray]:
    """Each layer's weights and then its affine pair, in one flat list."""
    parameters, n_inputs = [], 1
    for window, n_channels, _, pools_first in plan.layers:
        size = window.times * window.bands * n_inputs * (1 + pools_first)
        parameters.append(rng.normal(0, (3 * size) ** -0.5, (size, n_channels)))
        parameters.append(np.repeat([[1.0], [0.0]], n_channels, axis=1))
        n_inputs = n_channels
    return [array.astype(np.float32) for array in parameters]


def forward(
    plan: Plan,
    parameters: list[np.ndarray],
    crops: np.ndarray,
    moments: list[np.ndarray] | None = None,
) -> list[Trace]:
    """Run crops ``(n, n_frames, n_bands)`` through. Without ``moments``, the batch's are used."""
    x, traces = _padded(crops, plan.margin), []
    for i, layer in enumerate(plan.layers):
        weights, (gain, bias) = parameters[2 * i : 2 * i + 2]
        x = layers.pool(x) if layer.pools_first else x
        z = convolve(x, weights, layer.window)
        own = layers.channel_moments(z) if moments is None else moments[i]
        scale, shift = layers.standardizing(own)
        out = layers.rescale(z, gain * scale, gain * shift + bias, layer.floor)
        traces.append(Trace(x, z, own, out))
        x = out
    return traces


def backward(
    plan: Plan, parameters: list[np.ndarray], traces: list[Trace], gradient: np.ndarray
) -> list[np.ndarray]:
    """The parameters' gradients, from that of the last output."""
    gradients: list[np.ndarray] = []
    for i, layer in reversed(list(enumerate(plan.layers))):
        (weights, (gain, _)), (x, z, moments, out) = parameters[2 * i : 2 * i + 2], traces[i]
        of_affine = layers.normalization_gradient(gradient, z, out, moments, gain, layer.floor)
        gradients[:0] = weight_gradient(x, gradient, layer.window), of_affine
        if i:
            gradient = input_gradient(x.shape, weights, gradient, layer.window)
        if layer.pools_first:
            gradient = layers.pooling_gradient(gradient, traces[i - 1].out, x)
    return gradients
