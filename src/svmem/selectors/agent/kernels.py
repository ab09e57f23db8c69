"""The few operations that the network needs, on NumPy. Training supplies the same on PyTorch."""

from typing import Any

import numpy as np

Array = Any


class Kernels:
    def linear(self, inputs: Array, weight: Array, bias: Array) -> Array:
        flat = inputs.reshape(-1, inputs.shape[-1]) @ weight.T + bias
        return flat.reshape(*inputs.shape[:-1], -1)

    def normalise(self, inputs: Array, weight: Array, bias: Array) -> Array:
        width = inputs.shape[-1]
        centred = inputs - inputs.sum(-1, keepdims=True) / width
        return centred / np.sqrt((centred * centred).sum(-1, keepdims=True) / width + 1e-5) * weight + bias

    def attend(self, query: Array, key: Array, value: Array) -> Array:
        scores = query @ key.swapaxes(-1, -2) * query.shape[-1] ** -0.5
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        return weights @ value / weights.sum(-1, keepdims=True)

    def relu(self, inputs: Array) -> Array:
        return np.maximum(inputs, 0)

    def tanh(self, inputs: Array) -> Array:
        return np.tanh(inputs)
