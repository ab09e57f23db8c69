"""The dual-branch network of section 3.2, written once for NumPy and PyTorch alike."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.kernels import Array, Kernels
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.slots import Rows


class Scores(NamedTuple):
    discard: Array
    """(rows,): the logit of discarding the incoming frame."""
    replace: Array
    """(rows, K): the logits of the slot that it would replace."""


class Network:
    """Slots carry no position, only a token type, so one set of weights serves any K."""

    def __init__(self, config: AgentConfig, weights: Mapping[str, Array], kernels: Kernels | None = None) -> None:
        self.config = config
        self.weights = weights
        self._kernels = kernels or Kernels()

    def __call__(self, semantic: Array, temporal: Array) -> Scores:
        return mix(*self.branches(semantic, temporal), self.config.discard_weight, self.config.replace_weight)

    def branches(self, semantic: Array, temporal: Array) -> tuple[Scores, Scores]:
        capacity = temporal.shape[1] - 1
        return self.branch("semantic", semantic, capacity), self.branch("temporal", temporal, capacity)

    def branch(self, name: str, tokens: Array, capacity: int) -> Scores:
        types = [0] * capacity + [1, 2][: tokens.shape[1] - capacity]
        hidden = self._linear(f"{name}.input", tokens) + self.weights[f"{name}.types"][types]
        for layer in range(self.config.semantic_layers if name == "semantic" else self.config.temporal_layers):
            hidden = hidden + self._attention(f"{name}.{layer}.attention", hidden)
            normed = self._normalise(f"{name}.{layer}.feed_forward.norm", hidden)
            hidden = hidden + self._perceptron(f"{name}.{layer}.feed_forward", normed)
        hidden = self._normalise(f"{name}.norm", hidden)

        def head(kind: str, columns: int | slice) -> Array:
            score = self._perceptron(f"{name}.{kind}", hidden[:, columns])
            score = score + self._linear(f"{name}.{kind}.direct", tokens[:, columns])
            return self.config.score_bound * self._kernels.tanh(score[..., 0] / self.config.score_bound)

        return Scores(head("discard", capacity), head("replace", slice(capacity)))

    def _attention(self, name: str, hidden: Array) -> Array:
        rows, length, width = hidden.shape
        projected = self._linear(f"{name}.input", self._normalise(f"{name}.norm", hidden))
        projected = projected.reshape(rows, length, 3, self.config.heads, -1)
        attended = self._kernels.attend(*(projected[:, :, part].swapaxes(1, 2) for part in range(3)))
        return self._linear(f"{name}.output", attended.swapaxes(1, 2).reshape(rows, length, width))

    def _perceptron(self, name: str, inputs: Array) -> Array:
        return self._linear(f"{name}.output", self._kernels.relu(self._linear(f"{name}.input", inputs)))

    def _linear(self, name: str, inputs: Array) -> Array:
        return self._kernels.linear(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _normalise(self, name: str, inputs: Array) -> Array:
        return self._kernels.normalise(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])


def mix(semantic: Scores, temporal: Scores, discard_weight: float, replace_weight: float) -> Scores:
    """Equations 1 and 2."""
    return Scores(
        discard_weight * semantic.discard + (1 - discard_weight) * temporal.discard,
        replace_weight * semantic.replace + (1 - replace_weight) * temporal.replace,
    )


def act(scores: Scores, random: np.random.Generator | None = None) -> Rows:
    """The two-stage action, as the column that goes: greedy, or sampled if given a generator."""
    discard, replace = scores
    if random is not None:
        discard = discard + random.logistic(size=discard.shape)
        replace = replace + random.gumbel(size=replace.shape)
    return np.where(discard > 0, replace.shape[1], replace.argmax(axis=1))


def weight_shapes(config: AgentConfig) -> dict[str, tuple[int, ...]]:
    width, hidden = config.width, config.feed_forward
    shapes: dict[str, tuple[int, ...]] = {}

    def add(name: str, outputs: int, *inputs: int) -> None:
        shapes[f"{name}.weight"], shapes[f"{name}.bias"] = (outputs, *inputs), (outputs,)

    layer_counts = (config.semantic_layers, config.temporal_layers)
    token_widths = SLOTS[config.preset].token_widths(config)
    for name, layers, token_width in zip(("semantic", "temporal"), layer_counts, token_widths, strict=True):
        shapes[f"{name}.types"] = (3, width)
        add(f"{name}.input", width, token_width)
        for layer in range(layers):
            for part, inner, outer in (("attention", 3 * width, width), ("feed_forward", hidden, hidden)):
                add(f"{name}.{layer}.{part}.norm", width)
                add(f"{name}.{layer}.{part}.input", inner, width)
                add(f"{name}.{layer}.{part}.output", width, outer)
        add(f"{name}.norm", width)
        for head in ("discard", "replace"):
            add(f"{name}.{head}.input", width, width)
            add(f"{name}.{head}.output", 1, width)
            add(f"{name}.{head}.direct", 1, token_width)
    return shapes
