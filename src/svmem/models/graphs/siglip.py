"""SigLIP's two towers. SmolVLM2 sees through the same layers."""

from typing import Any

import numpy as np

from svmem.models.graphs.layers import (
    Node,
    Weights,
    affine,
    attend,
    embed_patches,
    layer_norm,
    linear,
    self_attention,
    split_heads,
)
from svmem.models.graphs.runtime import openvino, ops

# Of the base size, which its config.json leaves unsaid.
_LAYERS, _HEADS, _WIDTH, _EPSILON = 12, 12, 768, 1e-6


def encoder_layers(tokens: Node, weights: Weights, prefix: str, layers: int, heads: int, epsilon: float) -> Node:
    for name in (f"{prefix}layers.{layer}" for layer in range(layers)):
        normed = layer_norm(tokens, weights, f"{name}.layer_norm1", epsilon)
        attended = self_attention(normed, weights, [f"{name}.self_attn.{part}_proj" for part in "qkv"], heads)
        tokens = ops.add(tokens, linear(attended, weights, f"{name}.self_attn.out_proj"))
        tokens = ops.add(tokens, _mlp(layer_norm(tokens, weights, f"{name}.layer_norm2", epsilon), weights, name))
    return tokens


def build_picture_tower(weights: Weights, side: int) -> Any:
    """From one uint8 picture (1, side, side, 3) to its embedding (1, 1, width)."""
    pixels = ops.parameter([1, side, side, 3], np.uint8)
    image = ops.subtract(ops.multiply(ops.convert(pixels, np.float32), np.float32(2 / 255)), np.float32(1))
    tokens = embed_patches(image, weights, "embeddings.patch_embedding", side)
    tokens = ops.add(tokens, weights["embeddings.position_embedding.weight"][None])
    tokens = encoder_layers(tokens, weights, "encoder.", _LAYERS, _HEADS, _EPSILON)
    tokens = layer_norm(tokens, weights, "post_layernorm", _EPSILON)

    inputs = ops.constant(weights["head.probe"]), tokens, tokens
    thirds = (np.split(weights[f"head.attention.in_proj_{kind}"], 3) for kind in ("weight", "bias"))
    query, key, value = (split_heads(one, _HEADS, _WIDTH // _HEADS) for one in map(affine, inputs, *thirds))
    pooled = linear(attend(query, key, value, _WIDTH), weights, "head.attention.out_proj")
    refined = _mlp(layer_norm(pooled, weights, "head.layernorm", _EPSILON), weights, "head")
    return openvino.Model([ops.add(pooled, refined)], [pixels])


def build_text_tower(weights: Weights) -> Any:
    """From the embeddings of a padded text's tokens (1, length, width) to its own (1, 1, width)."""
    positions = weights["embeddings.position_embedding.weight"][None]
    words = ops.parameter(list(positions.shape), np.float32)
    tokens = encoder_layers(ops.add(words, positions), weights, "encoder.", _LAYERS, _HEADS, _EPSILON)
    last = layer_norm(ops.gather(tokens, [positions.shape[1] - 1], 1), weights, "final_layer_norm", _EPSILON)
    return openvino.Model([linear(last, weights, "head")], [words])


def _mlp(tokens: Node, weights: Weights, name: str) -> Node:
    return linear(ops.gelu(linear(tokens, weights, f"{name}.mlp.fc1"), "tanh"), weights, f"{name}.mlp.fc2")
