"""How a gradient changes a parameter."""

import numpy as np

from sklspk.kernels import f32

_DECAY = 0.05
_MOMENTUM = 0.9


def orthogonalized(matrix: np.ndarray) -> np.ndarray:
    """With every singular value brought near 1, by Newton and Schulz's iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + f32(1e-12))
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * (gram @ gram) - 4.775 * gram) @ matrix
    return matrix


class Parameter:
    """An array and its optimiser: Muon for a layer's weights, and Adam for the rest."""

    def __init__(self, values: np.ndarray, *, is_weights: bool) -> None:
        self.values, self.is_weights = values, is_weights
        self.momentum, self.power = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: np.ndarray, rate: float, number: int) -> None:
        self.momentum += (1 - _MOMENTUM) * (gradient - self.momentum)
        if self.is_weights:
            ahead = _MOMENTUM * self.momentum + (1 - _MOMENTUM) * gradient
            change = orthogonalized(ahead) * (0.2 * max(ahead.shape) ** 0.5)
        else:
            self.power += 0.01 * (np.square(gradient) + 1e-20 - self.power)
            bias = (1 - 0.99**number) ** 0.5 / (1 - _MOMENTUM**number)
            change = bias * self.momentum / (np.sqrt(self.power) + 1e-8)
        self.values -= rate * (change + _DECAY * self.values)
