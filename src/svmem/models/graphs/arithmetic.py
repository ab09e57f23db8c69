"""How a stack of pre-norm blocks does its matrix products: in floats, or in integers with no calibration."""

import hashlib
from functools import cache

import numpy as np

from svmem.models.graphs.int8 import Activation, bounded_affine, packed, scaled_affine
from svmem.models.graphs.layers import Array, Node, affine
from svmem.models.graphs.runtime import ops

_DEVIATIONS, _CHANNELS_MIXED = 4.5, 32


class InFloats:
    """The stream is the sum that runs from block to block."""

    def stream(self, tokens: Node) -> Node:
        """Into the stream's own coordinates, or back out of them."""
        return tokens

    def entering(self, standard: Node, weight: Array, bias: Array, then: Activation | None = None) -> Node:
        """From the stream, normalised but with no gain."""
        product = self.plain(standard, weight, bias)
        return then(product) if then else product

    def entering_finely(self, standard: Node, weight: Array, bias: Array, then: Activation) -> Node:
        """For a product that cannot bear a rounded input."""
        return self.entering(standard, weight, bias, then)

    def leaving(self, branch: Node, weight: Array, bias: Array) -> Node:
        return self.plain(branch, weight, bias)

    def plain(self, tokens: Node, weight: Array, bias: Array) -> Node:
        """Outside the blocks."""
        return affine(tokens, weight, bias if bias.any() else None)


class Packed(InFloats):
    """Only the weights are integers. It loads quickly, and suits a few tokens."""

    def plain(self, tokens: Node, weight: Array, bias: Array) -> Node:
        product = ops.matmul(tokens, packed(weight), False, True)
        return ops.add(product, bias[None, None]) if bias.any() else product


class InIntegers(Packed):
    """A few channels are a hundred times as large as the rest, and would leave those no levels.

    Turning the coordinates spreads them over all channels, and the weights turn them back (as in QuaRot).
    """

    def stream(self, tokens: Node) -> Node:
        return affine(tokens, _mirror(_width(tokens)))

    def entering(self, standard: Node, weight: Array, bias: Array, then: Activation | None = None) -> Node:
        return bounded_affine(standard, weight @ _mirror(weight.shape[1]), bias, _DEVIATIONS, then)

    def entering_finely(self, standard: Node, weight: Array, bias: Array, then: Activation) -> Node:
        return then(affine(standard, weight @ _mirror(weight.shape[1]), bias))

    def leaving(self, branch: Node, weight: Array, bias: Array) -> Node:
        mirror, mixer = _mirror(len(weight)), _mixer()
        groups = ops.matmul(ops.reshape(branch, [-1, _CHANNELS_MIXED], False), mixer, False, False)
        mixed = (weight.reshape(-1, _CHANNELS_MIXED) @ mixer).reshape(len(weight), -1)
        return scaled_affine(ops.reshape(groups, [1, -1, weight.shape[1]], False), mirror @ mixed, mirror @ bias)


@cache
def _mirror(width: int) -> Array:
    """Orthogonal and its own inverse. It keeps a token's mean and length, so the norms need not know of it."""
    cosines: Array = np.cos(np.pi * np.outer(np.arange(width), np.arange(width) + 0.5) / width)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    return ((cosines.T * np.append(1, _signs(width - 1))) @ cosines).astype(np.float32)


@cache
def _mixer() -> Array:
    """A Hadamard matrix. The signs keep values that share a mean from piling up in one channel."""
    numbers = np.arange(_CHANNELS_MIXED)
    parities = np.bitwise_count(numbers.reshape(-1, 1) & numbers) % 2
    return ((1 - 2.0 * parities) * _signs(_CHANNELS_MIXED).reshape(-1, 1) / _CHANNELS_MIXED**0.5).astype(np.float32)


def _signs(count: int) -> Array:
    """From a hash, as a random generator's numbers may change between releases."""
    return (np.frombuffer(hashlib.shake_256(b"turn").digest(count), np.uint8) & 1).astype(np.float32) * 2 - 1


def _width(tokens: Node) -> int:
    return tokens.get_output_partial_shape(0)[-1].get_length()
