"""Stage 1: each branch learns its own teacher's labels, also in the states that the agent itself reaches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from svmem.lab.training.policy import Policy
from svmem.lab.training.rollout import play
from svmem.lab.training.teachers import Labels, Teacher, coverage_labels
from svmem.models.observation import Observation
from svmem.selectors.agent.network import Scores, act
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.slots import Rows, Tokens


class Examples(NamedTuple):
    """States with the same K."""

    semantic: Tokens
    temporal: Tokens
    semantic_labels: Labels
    temporal_labels: Labels


def collect(
    policy: Policy,
    observations: Sequence[Observation],
    teacher: Teacher,
    capacity: int,
    states: int,
    random: np.random.Generator,
) -> Examples:
    """Four memories play the stream, led by each teacher, the greedy agent and the sampling agent.

    Every video gives the temporal teacher the same trajectory, so cloning it alone would drift.
    Steps are drawn evenly in log t, as late ones are nearly all "discard".
    """
    steps = np.arange(capacity, len(observations))
    chances = 1 / steps / (1 / steps).sum()
    recorded = set(random.choice(steps, min(states, len(steps)), replace=False, p=chances).tolist())
    slots = SLOTS[policy.config.preset](policy.config, capacity)
    slots.branch(4)
    examples = []

    def decide(number: int) -> Rows:
        tokens = slots.tokens()
        semantic_labels, temporal_labels = teacher(slots), coverage_labels(slots)
        if number in recorded:
            examples.append(Examples(*tokens, semantic_labels, temporal_labels))
        scores = policy(*tokens)
        return np.array(
            [semantic_labels[0].argmax(), temporal_labels[1].argmax(), act(scores)[2], act(scores, random)[3]]
        )

    play(slots, observations, decide)
    return Examples(*map(np.concatenate, zip(*examples, strict=True)))


def imitate(policy: Policy, optimiser: torch.optim.Optimizer, batch: Examples) -> dict[str, float]:
    """One step of the optimiser."""
    semantic, temporal, semantic_labels, temporal_labels = map(policy.tensor, batch)
    semantic_scores, temporal_scores = policy.network.branches(semantic, temporal)
    losses = {
        "semantic": imitation_loss(semantic_scores, semantic_labels),
        "temporal": imitation_loss(temporal_scores, temporal_labels),
    }
    (losses["semantic"] + losses["temporal"]).backward()
    policy.update(optimiser)
    return {f"loss/{branch}": loss.item() for branch, loss in losses.items()}


def imitation_loss(scores: Scores, labels: torch.Tensor) -> torch.Tensor:
    """BCE on discarding, plus cross-entropy on the slot over the steps that keep."""
    slot_labels, discard_labels = labels[:, :-1], labels[:, -1]
    slot_loss = -(slot_labels * scores.replace.log_softmax(dim=1)).sum() / slot_labels.sum().clamp(min=1)
    return functional.binary_cross_entropy_with_logits(scores.discard, discard_labels) + slot_loss


def batches(examples: Sequence[Examples], count: int, size: int, random: np.random.Generator) -> Iterator[Examples]:
    """Each batch mixes the streams that have the same K."""
    pools: dict[int, list[Examples]] = {}
    for scenario in examples:
        pools.setdefault(scenario.temporal.shape[1], []).append(scenario)
    joined = {key: list(map(np.concatenate, zip(*pool, strict=True))) for key, pool in pools.items()}
    for _ in range(count):
        arrays = joined[examples[int(random.integers(len(examples)))].temporal.shape[1]]
        rows = random.integers(len(arrays[0]), size=size)
        yield Examples(*(array[rows] for array in arrays))
