"""GRPO whose group is the K + 1 branches of a single decision, each rewarded by the evidence that it leaves.

Whole rollouts differ in hundreds of decisions and share one reward. Here the reward is due to one decision alone, and
a stream gives as many groups as it has decisions.
"""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray

from svmem.lab.training.episodes import Episode
from svmem.lab.training.evidence import Imagined, Labelled
from svmem.lab.training.policy import Policy, log_probabilities
from svmem.lab.training.recipe import Grpo
from svmem.lab.training.rollout import play
from svmem.lab.training.states import Draw, States, batches
from svmem.models.observation import Observation
from svmem.selectors.agent.network import act
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.slots import Mask, Rows

Floats = NDArray[np.float64]

_STREAMS_PER_ROUND = 24
_BATCH_SIZE = 128


def groups_per_round(settings: Grpo) -> int:
    return _STREAMS_PER_ROUND * settings.trained_steps


def train_round(
    policy: Policy,
    reference: Policy,
    optimiser: torch.optim.Optimizer,
    draw: Callable[[], tuple[Episode, list[Observation]]],
    settings: Grpo,
    done: float,
    random: np.random.Generator,
) -> dict[str, float]:
    """`done` is the share of the phase that is over."""
    streams = []
    for _ in range(_STREAMS_PER_ROUND):
        episode, observations = draw()
        streams.append(collect(policy, episode, observations, settings, random))
    optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 + math.cos(math.pi * done)) / 2
    count = math.ceil(settings.epochs * groups_per_round(settings) / _BATCH_SIZE)
    updates = [
        update(policy, reference, optimiser, one, settings) for one in batches(streams, count, _BATCH_SIZE, random)
    ]
    return {name: fmean(measures[name] for measures in updates) for name in (updates[0] if updates else ())}


def collect(
    policy: Policy,
    episode: Episode,
    observations: Sequence[Observation],
    settings: Grpo,
    random: np.random.Generator,
) -> States:
    """The tokens, and each branch's advantage, at some of the decisions that the greedy policy meets."""
    slots = SLOTS[policy.config.preset](policy.config, settings.capacity)
    draw = Draw(settings.trained_steps, random)

    def decide(_: int, __: Mask) -> Rows:
        tokens = slots.tokens()
        draw.offer((*tokens, slots.times.copy()))
        return act(policy(*tokens))

    play(slots, observations, decide)
    if not draw.offered:
        return ()
    *tokens, times = draw.states()
    rewards = np.array(list(map(Labelled(episode.asks).recall_without_each, times)))
    if share := settings.imagined.get(episode.kind, 0):
        imagined = np.array(list(map(Imagined(episode, observations, random).recall_without_each, times)))
        rewards += share * (imagined - rewards)
    return *tokens, advantages(rewards)


def advantages(rewards: Floats) -> NDArray[np.float32]:
    """In units of a slot's even share of the recall.

    Dividing by each group's own spread would make a loss of one question in fifty count like one of one in five.
    """
    return ((rewards - rewards.mean(axis=1, keepdims=True)) * rewards.shape[1]).astype(np.float32)


def update(
    policy: Policy, reference: Policy, optimiser: torch.optim.Optimizer, batch: States, settings: Grpo
) -> dict[str, float]:
    """Every branch is known, so the expected advantage is exact, and there is no sampling ratio to clip."""
    semantic, temporal, advantage = map(policy.tensor, batch)
    now = log_probabilities(policy.network(semantic, temporal))
    with torch.no_grad():
        anchor = log_probabilities(reference.network(semantic, temporal))
    gain, kl, entropy = ((now.exp() * term).sum(dim=1).mean() for term in (advantage, now - anchor, -now))
    (settings.kl_weight * kl - settings.entropy_weight * entropy - gain).backward()
    policy.update(optimiser)
    return {"advantage": gain.item(), "kl": kl.item(), "entropy": entropy.item()}
