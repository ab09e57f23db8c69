"""DINOv2, from pixels to tokens."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from svmem.models.graphs.int8 import Activation, calibrated_affine
from svmem.models.graphs.layers import (
    Array,
    Node,
    Weights,
    affine,
    attend,
    embed_patches,
    layer_norm,
    split_heads,
    standardise,
    through_norm,
)
from svmem.models.graphs.runtime import openvino, ops

Projection = Callable[[str, Node, Array, Array, Activation | None], Node]
"""Builds one of a block's matrix products from its name, input, weight, bias and activation."""


def in_floats(name: str, tokens: Node, weight: Array, bias: Array, then: Activation | None) -> Node:
    product = affine(tokens, weight, bias)
    return then(product) if then else product


def in_int8(ranges: Weights, name: str, tokens: Node, weight: Array, bias: Array, then: Activation | None) -> Node:
    """A product that has no ranges stays in floats."""
    if name not in ranges:
        return in_floats(name, tokens, weight, bias, then)
    return calibrated_affine(tokens, weight, bias, ranges[name].astype(np.float32), name.endswith("fc2"), then)


def build_dinov2(
    config: dict[str, Any], weights: Weights, side: int, mean: Array, std: Array, project: Projection
) -> Any:
    """A model from one uint8 picture (1, side, side, 3) to its class token and patch tokens (1, 1 + patches, width)."""
    pixels = ops.parameter([1, side, side, 3], np.uint8)
    image = ops.multiply(ops.subtract(ops.convert(pixels, np.float32), mean), 1 / std)
    tokens = _embed(image, weights, side, side // config["patch_size"])
    for layer in range(config["num_hidden_layers"]):
        tokens = _block(tokens, config, weights, f"encoder.layer.{layer}", project)
    return openvino.Model([layer_norm(tokens, weights, "layernorm", config["layer_norm_eps"])], [pixels])


def _embed(image: Node, weights: Weights, side: int, grid: int) -> Node:
    tokens = embed_patches(image, weights, "embeddings.patch_embeddings.projection", side)
    positions = weights["embeddings.position_embeddings"]
    class_token = ops.constant(weights["embeddings.cls_token"] + positions[:, :1])
    return ops.concat([class_token, ops.add(tokens, _resized(positions[0, 1:], grid))], 1)


def _block(tokens: Node, config: dict[str, Any], weights: Weights, name: str, project: Projection) -> Node:
    """The norms' and the layer scales' factors are folded into the four products."""
    width, heads, epsilon = config["hidden_size"], config["num_attention_heads"], config["layer_norm_eps"]

    def entering(tokens: Node, norm: str, *layers: str, then: Activation | None = None) -> Node:
        product = through_norm(weights, f"{name}.{norm}", [f"{name}.{layer}" for layer in layers])
        return project(f"{name}.{norm}", standardise(tokens, epsilon), *product, then)

    def leaving(branch: Node, layer: str, layer_scale: str) -> Node:
        scale, weight = weights[f"{name}.{layer_scale}.lambda1"], weights[f"{name}.{layer}.weight"]
        return project(
            f"{name}.{layer}", branch, weight * scale[:, None], weights[f"{name}.{layer}.bias"] * scale, None
        )

    joined = entering(tokens, "norm1", *(f"attention.attention.{role}" for role in ("query", "key", "value")))
    query, key, value = (split_heads(third, heads, width // heads) for third in ops.split(joined, -1, 3).outputs())
    tokens = ops.add(tokens, leaving(attend(query, key, value, width), "attention.output.dense", "layer_scale1"))
    hidden = entering(tokens, "norm2", "mlp.fc1", then=lambda product: ops.gelu(product, "erf"))
    return ops.add(tokens, leaving(hidden, "mlp.fc2", "layer_scale2"))


def _resized(positions: Array, grid: int) -> Array:
    """A square of position embeddings on another grid, by PyTorch's bicubic rule."""
    side = math.isqrt(len(positions))
    centres = (np.arange(grid) + 0.5) * side / grid - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    distance = np.abs(centres[:, None] - taps)
    near = (1.25 * distance - 2.25) * distance**2 + 1
    far = -0.75 * (distance - 1) * (distance - 2) ** 2
    mix = np.zeros((grid, side), np.float32)
    np.add.at(mix, (np.arange(grid)[:, None], taps.clip(0, side - 1)), np.where(distance <= 1, near, far))
    resized = np.einsum("yi,xj,ijd->yxd", mix, mix, positions.reshape(side, side, -1), optimize=True)
    return np.ascontiguousarray(resized.reshape(1, grid * grid, -1))
