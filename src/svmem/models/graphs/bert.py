"""A BERT or a RoBERTa that embeds sentences."""

from typing import Any

import numpy as np

from svmem.models.graphs.layers import Weights, layer_norm, linear, self_attention
from svmem.models.graphs.runtime import openvino, ops


def build_sentence_bert(config: dict[str, Any], weights: Weights, takes_the_mean: bool = True) -> Any:
    """From a text's embedded tokens (1, length, width) to their last states' mean, or the first (1, 1, width)."""
    heads, epsilon = config["num_attention_heads"], config["layer_norm_eps"]
    words = ops.parameter([1, -1, config["hidden_size"]], np.float32)
    places = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    places = places[config["pad_token_id"] + 1 :] if "roberta" in config["model_type"] else places
    places = ops.slice(ops.constant(places[None]), [0], ops.gather(ops.shape_of(words), [1], 0), [1], [1])
    tokens = layer_norm(ops.add(words, places), weights, "embeddings.LayerNorm", epsilon)
    for name in (f"encoder.layer.{layer}" for layer in range(config["num_hidden_layers"])):
        roles = [f"{name}.attention.self.{role}" for role in ("query", "key", "value")]
        attended = linear(self_attention(tokens, weights, roles, heads), weights, f"{name}.attention.output.dense")
        tokens = layer_norm(ops.add(tokens, attended), weights, f"{name}.attention.output.LayerNorm", epsilon)
        hidden = ops.gelu(linear(tokens, weights, f"{name}.intermediate.dense"), "erf")
        tokens = ops.add(tokens, linear(hidden, weights, f"{name}.output.dense"))
        tokens = layer_norm(tokens, weights, f"{name}.output.LayerNorm", epsilon)
    return openvino.Model(
        [ops.reduce_mean(tokens, [1], True) if takes_the_mean else ops.gather(tokens, [0], 1)], [words]
    )
