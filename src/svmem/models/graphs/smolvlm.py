"""SmolVLM2: a picture to its visual tokens, and a language model that keeps its keys and values."""

from typing import Any

import numpy as np

from svmem.models.graphs.arithmetic import InFloats
from svmem.models.graphs.layers import Array, Node, Weights, attend, joined, split_heads
from svmem.models.graphs.runtime import new_variable, openvino, ops
from svmem.models.graphs.siglip import picture_tokens

_WORDS = "model.text_model."


def build_vision(config: dict[str, Any], weights: Weights, arithmetic: InFloats) -> Any:
    """From one uint8 picture (1, side, side, 3) to its tokens (1, 64, the language model's width)."""
    side, shuffle = config["vision_config"]["image_size"], config["scale_factor"]
    grid = side // config["vision_config"]["patch_size"] // shuffle
    pixels = ops.parameter([1, side, side, 3], np.uint8)
    patches = picture_tokens(pixels, weights, "model.vision_model.", side, arithmetic)
    squares = ops.transpose(ops.reshape(patches, [grid, shuffle, grid, -1], False), [0, 2, 1, 3])
    weight = weights["model.connector.modality_projection.proj.weight"]
    tokens = arithmetic.plain(ops.reshape(squares, [1, grid * grid, -1], False), weight, _no_bias(weight))
    return openvino.Model([tokens], [pixels])


def build_language_model(config: dict[str, Any], weights: Weights, arithmetic: InFloats) -> Any:
    """From further tokens to their last hidden states, and the logits of what follows.

    It takes their embeddings, an additive mask over all tokens so far, the rotary cosines and sines, and a zero.
    """
    heads, groups, head_width = config["num_attention_heads"], config["num_key_value_heads"], config["head_dim"]
    embeddings = ops.parameter([1, -1, config["hidden_size"]], np.float32)
    mask = ops.parameter([1, 1, -1, -1], np.float32)
    cosines, sines = (ops.parameter([1, 1, -1, head_width], np.float32) for _ in range(2))
    beam, writes = ops.parameter([-1], np.int32, name="beam_idx"), list[Node]()

    def normalised(node: Node) -> Node:
        mean_square = ops.reduce_mean(ops.power(node, np.float32(2)), [-1], True)
        root = ops.sqrt(ops.add(mean_square, np.float32(config["rms_norm_eps"])))
        return ops.multiply(node, ops.power(root, np.float32(-1)))

    def entering(standard: Node, norm: str, *names: str, then: Any = None) -> Node:
        weight = joined(weights, names, "weight") * weights[f"{norm}.weight"]
        return arithmetic.entering(standard, weight, _no_bias(weight), then)

    def leaving(branch: Node, name: str) -> Node:
        weight = weights[f"{name}.weight"]
        return arithmetic.leaving(branch, weight, _no_bias(weight))

    def rotated(node: Node) -> Node:
        half = head_width // 2
        first, second = ops.slice(node, [0], [half], [1], [3]), ops.slice(node, [half], [2**31 - 1], [1], [3])
        turned = ops.concat([ops.multiply(second, np.float32(-1)), first], -1)
        return ops.add(ops.multiply(node, cosines), ops.multiply(turned, sines))

    def with_the_past(new: Node) -> Node:
        """In just the form for which OpenVINO has a kernel that appends in place."""
        variable = new_variable(f"past.{len(writes)}", [-1, groups, -1, head_width])
        nothing = ops.broadcast(np.float32(0), np.array([1, groups, 0, head_width]))
        whole = ops.concat([ops.gather(ops.read_value(nothing, variable), beam, 0), new], 2)
        writes.append(ops.assign(whole, variable))
        copies = ops.multiply(ops.unsqueeze(whole, 2), np.ones([1, 1, heads // groups, 1, 1], np.float32))
        return ops.reshape(copies, [0, heads, -1, head_width], True)

    tokens, counts = arithmetic.stream(embeddings), (heads, groups, groups)
    for name in (f"{_WORDS}layers.{layer}" for layer in range(config["num_hidden_layers"])):
        roles = entering(normalised(tokens), f"{name}.input_layernorm", *(f"{name}.self_attn.{r}_proj" for r in "qkv"))
        parts = ops.variadic_split(roles, -1, [count * head_width for count in counts]).outputs()
        query, key, value = (split_heads(part, count, head_width) for part, count in zip(parts, counts, strict=True))
        attended = attend(rotated(query), with_the_past(rotated(key)), with_the_past(value), heads * head_width, mask)
        tokens = ops.add(tokens, leaving(attended, f"{name}.self_attn.o_proj"))
        standard, norm = normalised(tokens), f"{name}.post_attention_layernorm"
        gate = entering(standard, norm, f"{name}.mlp.gate_proj", then=ops.swish)
        hidden = ops.multiply(gate, entering(standard, norm, f"{name}.mlp.up_proj"))
        tokens = ops.add(tokens, leaving(hidden, f"{name}.mlp.down_proj"))

    states = ops.multiply(arithmetic.stream(normalised(tokens)), weights[f"{_WORDS}norm.weight"][None, None])
    head = weights["lm_head.weight"]
    logits = arithmetic.plain(ops.gather(states, [-1], 1), head, _no_bias(head))
    return openvino.Model([ops.result(states), ops.result(logits)], writes, [embeddings, mask, cosines, sines, beam])


def _no_bias(weight: Array) -> Array:
    return np.zeros(len(weight), np.float32)
