"""DINOv2, from pixels to tokens."""

import math
from typing import Any

import numpy as np

from svmem.graphs.layers import Array, Node, Weights, affine, attend, layer_norm, linear, split_heads
from svmem.graphs.runtime import openvino, ops


def build_dinov2(config: dict[str, Any], weights: Weights, side: int, mean: Array, std: Array) -> Any:
    """A model from one uint8 picture (1, side, side, 3) to its class token and patch tokens (1, 1 + patches, width)."""
    pixels = ops.parameter([1, side, side, 3], np.uint8)
    image = ops.multiply(ops.subtract(ops.convert(pixels, np.float32), mean), 1 / std)
    tokens = _embed(image, weights, config["patch_size"], side // config["patch_size"])
    for layer in range(config["num_hidden_layers"]):
        tokens = _block(tokens, config, weights, f"encoder.layer.{layer}")
    return openvino.Model([layer_norm(tokens, weights, "layernorm", config["layer_norm_eps"])], [pixels])


def _embed(image: Node, weights: Weights, patch: int, grid: int) -> Node:
    patches = ops.transpose(ops.reshape(image, [grid, patch, grid, patch * 3], False), [0, 2, 1, 3])
    patches = ops.reshape(patches, [1, grid * grid, -1], False)
    kernel = weights["embeddings.patch_embeddings.projection.weight"].transpose(0, 2, 3, 1)
    tokens = affine(patches, kernel.reshape(len(kernel), -1), weights["embeddings.patch_embeddings.projection.bias"])
    positions = weights["embeddings.position_embeddings"]
    class_token = ops.constant(weights["embeddings.cls_token"] + positions[:, :1])
    return ops.concat([class_token, ops.add(tokens, _resized(positions[0, 1:], grid))], 1)


def _block(tokens: Node, config: dict[str, Any], weights: Weights, name: str) -> Node:
    width, heads, epsilon = config["hidden_size"], config["num_attention_heads"], config["layer_norm_eps"]

    def scaled(branch: Node, projection: str, layer_scale: str) -> Node:
        scale = weights[f"{name}.{layer_scale}.lambda1"]
        weight, bias = weights[f"{name}.{projection}.weight"], weights[f"{name}.{projection}.bias"]
        return affine(branch, weight * scale[:, None], bias * scale)

    normed = layer_norm(tokens, weights, f"{name}.norm1", epsilon)
    query, key, value = (
        split_heads(linear(normed, weights, f"{name}.attention.attention.{part}"), heads, width // heads)
        for part in ("query", "key", "value")
    )
    tokens = ops.add(tokens, scaled(attend(query, key, value, width), "attention.output.dense", "layer_scale1"))
    hidden = linear(layer_norm(tokens, weights, f"{name}.norm2", epsilon), weights, f"{name}.mlp.fc1")
    return ops.add(tokens, scaled(ops.gelu(hidden, "erf"), "mlp.fc2", "layer_scale2"))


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
