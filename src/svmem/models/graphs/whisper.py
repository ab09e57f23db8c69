"""Whisper: an encoder for 30 s of sound, and a decoder that takes one token at a time."""

from typing import Any

import numpy as np

from svmem.models.graphs.int8 import packed
from svmem.models.graphs.layers import Node, Weights, layer_norm, linear, self_attention, split_heads
from svmem.models.graphs.runtime import openvino, ops

_EPSILON = 1e-5


def build_encoder(config: dict[str, Any], weights: Weights) -> Any:
    """From a spectrogram (1, bands, 3000) to the keys and the values that each layer of the decoder attends to."""
    spectrogram = ops.parameter([1, config["num_mel_bins"], 2 * config["max_source_positions"]], np.float32)
    tokens = spectrogram
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        tokens = ops.convolution(tokens, ops.constant(weights[f"{name}.weight"]), [stride], [1], [1], [1])
        tokens = ops.gelu(ops.add(tokens, weights[f"{name}.bias"][None, :, None]), "erf")
    tokens = ops.add(ops.transpose(tokens, [0, 2, 1]), weights["encoder.embed_positions.weight"][None])
    for name in (f"encoder.layers.{layer}" for layer in range(config["encoder_layers"])):
        normal = layer_norm(tokens, weights, f"{name}.self_attn_layer_norm", _EPSILON)
        roles = [f"{name}.self_attn.{role}_proj" for role in "qkv"]
        attended = self_attention(normal, weights, roles, config["encoder_attention_heads"])
        tokens = ops.add(tokens, linear(attended, weights, f"{name}.self_attn.out_proj"))
        hidden = linear(layer_norm(tokens, weights, f"{name}.final_layer_norm", _EPSILON), weights, f"{name}.fc1")
        tokens = ops.add(tokens, linear(ops.gelu(hidden, "erf"), weights, f"{name}.fc2"))
    tokens = layer_norm(tokens, weights, "encoder.layer_norm", _EPSILON)
    heard = [
        split_heads(linear(tokens, weights, f"decoder.layers.{layer}.encoder_attn.{role}_proj"), *_heads(config))
        for layer in range(config["decoder_layers"])
        for role in "kv"
    ]
    return openvino.Model(heard, [spectrogram])


def build_decoder(config: dict[str, Any], weights: Weights, most_tokens: int) -> Any:
    """From a token, its place, the encoder's outputs and the keys and values so far, to logits and the token's own."""
    (heads, head_width), count = _heads(config), 2 * config["decoder_layers"]
    token, place = ops.parameter([1, 1], np.int32), ops.parameter([1, 1], np.int32)
    heard = [ops.parameter([1, heads, config["max_source_positions"], head_width], np.float32) for _ in range(count)]
    past = [ops.parameter([1, heads, most_tokens, head_width], np.float32) for _ in range(count)]
    is_unwritten = ops.greater_equal(ops.constant(np.array([[*range(most_tokens), -1]], np.int32)), place)
    mask = ops.multiply(ops.convert(is_unwritten, np.float32), np.float32(-1e9))

    def normal(name: str) -> Node:
        return layer_norm(tokens, weights, name, _EPSILON)

    def project(source: Node, name: str) -> Node:
        product = ops.matmul(source, packed(weights[f"{name}.weight"]), False, True)
        return product if (bias := weights.get(f"{name}.bias")) is None else ops.add(product, bias[None, None])

    def in_heads(source: Node, name: str) -> Node:
        return ops.reshape(project(source, name), [1, heads, 1, head_width], False)

    words = ops.gather(ops.constant(weights["decoder.embed_tokens.weight"].astype(np.float16)), token, 0)
    places = ops.gather(ops.constant(weights["decoder.embed_positions.weight"]), place, 0)
    tokens, own = ops.add(ops.convert(words, np.float32), places), []
    for layer in range(config["decoder_layers"]):
        name, pair = f"decoder.layers.{layer}", slice(2 * layer, 2 * layer + 2)
        before = normal(f"{name}.self_attn_layer_norm")
        query, *new = (in_heads(before, f"{name}.self_attn.{role}_proj") for role in "qkv")
        key, value = (ops.concat(both, 2) for both in map(list, zip(past[pair], new, strict=True)))
        tokens = ops.add(tokens, project(_attend_once(query, key, value, mask), f"{name}.self_attn.out_proj"))
        query = in_heads(normal(f"{name}.encoder_attn_layer_norm"), f"{name}.encoder_attn.q_proj")
        key, value = heard[pair]
        tokens = ops.add(tokens, project(_attend_once(query, key, value), f"{name}.encoder_attn.out_proj"))
        hidden = ops.gelu(project(normal(f"{name}.final_layer_norm"), f"{name}.fc1"), "erf")
        tokens = ops.add(tokens, project(hidden, f"{name}.fc2"))
        own += new
    logits = project(normal("decoder.layer_norm"), "decoder.embed_tokens")
    return openvino.Model([logits, ops.concat(own, 0)], [token, place, *heard, *past])


def _attend_once(query: Node, key: Node, value: Node, mask: Node | None = None) -> Node:
    """For one token. OpenVINO's own attention would first rearrange all the keys, which takes four times as long."""
    _, heads, length, head_width = key.get_output_shape(0)
    column = ops.reshape(ops.multiply(query, np.float32(head_width**-0.5)), [1, heads, head_width, 1], False)
    scores = ops.reshape(ops.matmul(key, column, False, False), [1, heads, 1, length], False)
    shares = ops.softmax(scores if mask is None else ops.add(scores, mask), 3)
    return ops.reshape(ops.matmul(shares, value, False, False), [1, 1, -1], False)


def _heads(config: dict[str, Any]) -> tuple[int, int]:
    return config["decoder_attention_heads"], config["d_model"] // config["decoder_attention_heads"]
