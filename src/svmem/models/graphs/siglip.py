"""SigLIP's two towers. SmolVLM2 sees through the same layers."""

from typing import Any

import numpy as np

from svmem.models.graphs.arithmetic import InFloats
from svmem.models.graphs.layers import (
    Node,
    Weights,
    affine,
    attend,
    embed_patches,
    layer_norm,
    linear,
    split_heads,
    standardise,
    through_norm,
)
from svmem.models.graphs.runtime import openvino, ops

# Of the base size, which its config.json leaves unsaid.
_LAYERS, _HEADS, _WIDTH, _EPSILON = 12, 12, 768, 1e-6


def picture_tokens(pixels: Node, weights: Weights, prefix: str, side: int, arithmetic: InFloats) -> Node:
    image = ops.subtract(ops.multiply(ops.convert(pixels, np.float32), np.float32(2 / 255)), np.float32(1))
    tokens = embed_patches(image, weights, f"{prefix}embeddings.patch_embedding", side)
    tokens = ops.add(tokens, weights[f"{prefix}embeddings.position_embedding.weight"][None])
    return layer_norm(_blocks(tokens, weights, prefix, arithmetic), weights, f"{prefix}post_layernorm", _EPSILON)


def build_picture_tower(weights: Weights, side: int, arithmetic: InFloats) -> Any:
    """From one uint8 picture (1, side, side, 3) to its embedding (1, 1, width)."""
    pixels, head = ops.parameter([1, side, side, 3], np.uint8), "vision_model.head"
    tokens = picture_tokens(pixels, weights, "vision_model.", side, arithmetic)
    inputs = ops.constant(weights[f"{head}.probe"]), tokens, tokens
    thirds = (np.split(weights[f"{head}.attention.in_proj_{kind}"], 3) for kind in ("weight", "bias"))
    query, key, value = (
        split_heads(one, _HEADS, _WIDTH // _HEADS) for one in map(affine, inputs, *thirds, strict=True)
    )
    pooled = linear(attend(query, key, value, _WIDTH), weights, f"{head}.attention.out_proj")
    hidden = _gelu(linear(layer_norm(pooled, weights, f"{head}.layernorm", _EPSILON), weights, f"{head}.mlp.fc1"))
    return openvino.Model([ops.add(pooled, linear(hidden, weights, f"{head}.mlp.fc2"))], [pixels])


def build_text_tower(weights: Weights, arithmetic: InFloats) -> Any:
    """From the embeddings of a padded text's tokens (1, length, width) to its own (1, 1, width)."""
    positions = weights["text_model.embeddings.position_embedding.weight"][None]
    words = ops.parameter(list(positions.shape), np.float32)
    last = ops.gather(_blocks(ops.add(words, positions), weights, "text_model.", arithmetic), [-1], 1)
    last = layer_norm(last, weights, "text_model.final_layer_norm", _EPSILON)
    return openvino.Model([linear(last, weights, "text_model.head")], [words])


def _blocks(tokens: Node, weights: Weights, prefix: str, arithmetic: InFloats) -> Node:
    def leaving(branch: Node, name: str) -> Node:
        return arithmetic.leaving(branch, weights[f"{name}.weight"], weights[f"{name}.bias"])

    tokens = arithmetic.stream(tokens)
    for layer in range(_LAYERS):
        name = f"{prefix}encoder.layers.{layer}"
        roles = through_norm(weights, f"{name}.layer_norm1", [f"{name}.self_attn.{role}_proj" for role in "qkv"])
        thirds = ops.split(arithmetic.entering(standardise(tokens, _EPSILON), *roles), -1, 3).outputs()
        query, key, value = (split_heads(third, _HEADS, _WIDTH // _HEADS) for third in thirds)
        tokens = ops.add(tokens, leaving(attend(query, key, value, _WIDTH), f"{name}.self_attn.out_proj"))
        widening = through_norm(weights, f"{name}.layer_norm2", [f"{name}.mlp.fc1"])
        entering = arithmetic.entering if layer else arithmetic.entering_finely  # or it is nine tenths of the error
        hidden = entering(standardise(tokens, _EPSILON), *widening, _gelu)
        tokens = ops.add(tokens, leaving(hidden, f"{name}.mlp.fc2"))
    return arithmetic.stream(tokens)


def _gelu(tokens: Node) -> Node:
    return ops.gelu(tokens, "tanh")
