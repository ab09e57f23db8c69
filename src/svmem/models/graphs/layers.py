"""The parts that transformers share. Tokens have the shape (1, length, width)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.graphs.runtime import ops

Node = Any
Array = NDArray[np.float32]
Weights = Mapping[str, Array]


def affine(tokens: Node, weight: Array, bias: Array | None = None) -> Node:
    product = ops.matmul(tokens, ops.constant(weight), False, True)
    return product if bias is None else ops.add(product, bias[None, None])


def linear(tokens: Node, weights: Weights, name: str) -> Node:
    return affine(tokens, weights[f"{name}.weight"], weights.get(f"{name}.bias"))


def joined(weights: Weights, names: Sequence[str], kind: str) -> Array:
    """Of several products with one input, as one."""
    return np.concatenate([weights[f"{name}.{kind}"] for name in names])


def through_norm(weights: Weights, norm: str, names: Sequence[str]) -> tuple[Array, Array]:
    """Their weight and bias, with the gain and the shift of the norm before them folded in."""
    weight = joined(weights, names, "weight")
    return weight * weights[f"{norm}.weight"], joined(weights, names, "bias") + weight @ weights[f"{norm}.bias"]


def embed_patches(image: Node, weights: Weights, name: str, side: int) -> Node:
    """(1, side, side, 3) to a token for each patch. A product is quicker than the convolution that it stands for."""
    kernel = weights[f"{name}.weight"].transpose(0, 2, 3, 1)
    patch = kernel.shape[1]
    grid = side // patch
    patches = ops.transpose(ops.reshape(image, [grid, patch, grid, patch * 3], False), [0, 2, 1, 3])
    patches = ops.reshape(patches, [1, grid * grid, -1], False)
    return affine(patches, kernel.reshape(len(kernel), -1), weights[f"{name}.bias"])


def standardise(tokens: Node, epsilon: float) -> Node:
    return ops.mvn(tokens, ops.constant([-1]), True, epsilon, "inside_sqrt")


def layer_norm(tokens: Node, weights: Weights, name: str, epsilon: float) -> Node:
    standard = standardise(tokens, epsilon)
    return ops.add(ops.multiply(standard, weights[f"{name}.weight"][None, None]), weights[f"{name}.bias"][None, None])


def split_heads(tokens: Node, heads: int, head_width: int) -> Node:
    return ops.transpose(ops.reshape(tokens, [0, 0, heads, head_width], True), [0, 2, 1, 3])


def attend(query: Node, key: Node, value: Node, width: int, mask: Node | None = None) -> Node:
    attended = ops.scaled_dot_product_attention(query, key, value, mask, causal=False)
    return ops.reshape(ops.transpose(attended, [0, 2, 1, 3]), [0, 0, width], True)


def self_attention(tokens: Node, weights: Weights, names: Sequence[str], heads: int) -> Node:
    """`names` are those of the query's, the key's and the value's projections."""
    width = len(weights[f"{names[0]}.weight"])
    query, key, value = (split_heads(linear(tokens, weights, name), heads, width // heads) for name in names)
    return attend(query, key, value, width)
