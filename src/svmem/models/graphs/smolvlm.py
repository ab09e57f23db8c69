"""SmolVLM2's two stacks of layers. Its embeddings and heads stay with transformers."""

from typing import Any

import numpy as np

from svmem.models.graphs.layers import Node, Weights, attend, linear, split_heads
from svmem.models.graphs.runtime import openvino, ops
from svmem.models.graphs.siglip import encoder_layers


def build_vision_layers(config: Any, weights: Weights) -> Any:
    """From one picture's patch embeddings (1, patches, width) to the same shape."""
    patches = ops.parameter([1, (config.image_size // config.patch_size) ** 2, config.hidden_size], np.float32)
    layers, heads = config.num_hidden_layers, config.num_attention_heads
    tokens = encoder_layers(patches, weights, "", layers, heads, config.layer_norm_eps)
    return openvino.Model([tokens], [patches])


def build_language_layers(config: Any, weights: Weights) -> Any:
    """From embeddings, an additive mask, and the rotary cosines and sines, to the last hidden states."""
    heads, groups, head_width = config.num_attention_heads, config.num_key_value_heads, config.head_dim
    tokens = embeddings = ops.parameter([1, -1, config.hidden_size], np.float32)
    mask = ops.parameter([1, 1, -1, -1], np.float32)
    cosines, sines = (ops.parameter([1, 1, -1, head_width], np.float32) for _ in range(2))

    def rms_norm(node: Node, name: str) -> Node:
        mean_square = ops.reduce_mean(ops.power(node, np.float32(2)), [-1], True)
        scale = ops.power(ops.sqrt(ops.add(mean_square, np.float32(config.rms_norm_eps))), np.float32(-1))
        return ops.multiply(weights[f"{name}.weight"][None, None], ops.multiply(node, scale))

    def rotated(node: Node) -> Node:
        half = head_width // 2
        first, second = ops.slice(node, [0], [half], [1], [3]), ops.slice(node, [half], [2**31 - 1], [1], [3])
        turned = ops.concat([ops.multiply(second, np.float32(-1)), first], -1)
        return ops.add(ops.multiply(node, cosines), ops.multiply(turned, sines))

    def for_every_head(node: Node) -> Node:
        copies = ops.tile(ops.reshape(node, [groups, 1, -1, head_width], False), [1, heads // groups, 1, 1])
        return ops.reshape(copies, [1, heads, -1, head_width], False)

    for layer in range(config.num_hidden_layers):
        name = f"layers.{layer}"
        normed = rms_norm(tokens, f"{name}.input_layernorm")
        query, key, value = (
            split_heads(linear(normed, weights, f"{name}.self_attn.{part}_proj"), count, head_width)
            for part, count in (("q", heads), ("k", groups), ("v", groups))
        )
        attended = attend(rotated(query), for_every_head(rotated(key)), for_every_head(value), heads * head_width, mask)
        tokens = ops.add(tokens, linear(attended, weights, f"{name}.self_attn.o_proj"))
        normed = rms_norm(tokens, f"{name}.post_attention_layernorm")
        gate, up = (linear(normed, weights, f"{name}.mlp.{part}_proj") for part in ("gate", "up"))
        tokens = ops.add(tokens, linear(ops.multiply(ops.swish(gate), up), weights, f"{name}.mlp.down_proj"))
    return openvino.Model([rms_norm(tokens, "norm")], [embeddings, mask, cosines, sines])
