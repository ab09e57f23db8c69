"""DINOv2 as an OpenVINO graph, built straight from its weights so that torch is never imported."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.encoder.base import INPUT_SIDE, PIXEL_MEAN, PIXEL_STD
from svmem.encoder.openvino_runtime import openvino, ops

Node = Any
Weights = dict[str, NDArray[np.float32]]


def build_dinov2(config: dict[str, Any], weights: Weights) -> Any:
    """A model from one uint8 picture (1, 224, 224, 3) to its class token (1, 1, width)."""
    graph = _Graph(config, weights)
    pixels = ops.parameter([1, INPUT_SIDE, INPUT_SIDE, 3], np.uint8)
    tokens = graph.embed(pixels)
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        tokens = graph.block(tokens, f"encoder.layer.{layer}", class_token_only=layer == layers - 1)
    return openvino.Model([graph.norm(tokens, "layernorm")], [pixels])


class _Graph:
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self._weights = weights
        self._width = config["hidden_size"]
        self._heads = config["num_attention_heads"]
        self._patch = config["patch_size"]
        self._epsilon = config["layer_norm_eps"]

    def embed(self, pixels: Node) -> Node:
        patch, grid = self._patch, INPUT_SIDE // self._patch
        image = ops.multiply(ops.subtract(ops.convert(pixels, np.float32), PIXEL_MEAN), 1 / PIXEL_STD)
        patches = ops.transpose(ops.reshape(image, [grid, patch, grid, patch * 3], False), [0, 2, 1, 3])
        patches = ops.reshape(patches, [1, grid * grid, -1], False)
        kernel = self._weights["embeddings.patch_embeddings.projection.weight"].transpose(0, 2, 3, 1)
        bias = self._weights["embeddings.patch_embeddings.projection.bias"]
        positions = self._weights["embeddings.position_embeddings"]
        tokens = ops.add(
            _affine(patches, kernel.reshape(self._width, -1), bias), _resized(positions[0, 1:], grid)
        )
        return ops.concat([ops.constant(self._weights["embeddings.cls_token"] + positions[:, :1]), tokens], 1)

    def block(self, tokens: Node, name: str, class_token_only: bool) -> Node:
        context = queries = self.norm(tokens, f"{name}.norm1")
        if class_token_only:  # nothing reads the last layer's patch tokens
            tokens, queries = (ops.slice(node, [0], [1], [1], [1]) for node in (tokens, context))
        attended = ops.scaled_dot_product_attention(
            self._per_head(queries, f"{name}.attention.attention.query"),
            self._per_head(context, f"{name}.attention.attention.key"),
            self._per_head(context, f"{name}.attention.attention.value"),
            causal=False,
        )
        attended = ops.reshape(ops.transpose(attended, [0, 2, 1, 3]), [0, 0, self._width], True)
        tokens = ops.add(
            tokens, self._linear(attended, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        )
        hidden = ops.gelu(self._linear(self.norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"), "erf")
        return ops.add(tokens, self._linear(hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2"))

    def norm(self, tokens: Node, name: str) -> Node:
        standard = ops.mvn(tokens, ops.constant([-1]), True, self._epsilon, "inside_sqrt")
        scale, shift = (self._weights[f"{name}.{part}"][None, None] for part in ("weight", "bias"))
        return ops.add(ops.multiply(standard, scale), shift)

    def _per_head(self, tokens: Node, name: str) -> Node:
        shape = [0, 0, self._heads, self._width // self._heads]
        return ops.transpose(ops.reshape(self._linear(tokens, name), shape, True), [0, 2, 1, 3])

    def _linear(self, tokens: Node, name: str, layer_scale: str | None = None) -> Node:
        weight, bias = self._weights.pop(f"{name}.weight"), self._weights[f"{name}.bias"]
        if layer_scale:
            scale = self._weights[f"{layer_scale}.lambda1"]
            weight, bias = weight * scale[:, None], bias * scale
        return _affine(tokens, weight, bias)


def _affine(tokens: Node, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> Node:
    return ops.add(ops.matmul(tokens, ops.constant(weight), False, True), bias[None, None])


def _resized(positions: NDArray[np.float32], grid: int) -> NDArray[np.float32]:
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
