"""Several memories played through one stream in a batch."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmem.lab.training.policy import Policy
from svmem.models.observation import Observation
from svmem.selectors.agent.network import act
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.slots import Mask, Rows, Slots, Tokens


@dataclass(frozen=True)
class Move:
    semantic: Tokens
    temporal: Tokens
    dropped: Rows
    free: Mask
    """The memories in which that was the policy's choice."""


@dataclass(frozen=True)
class Rollouts:
    times: NDArray[np.float64]
    """(rollouts, K): the final memories, in time order."""
    steps: list[Move]
    keep_rate: float


def play(
    slots: Slots, observations: Sequence[Observation], decide: Callable[[int, Mask], Rows], first: int = 0
) -> None:
    """`decide` is given the number of each frame that leaves a choice, and the memories in which it does."""
    for number, observation in enumerate(observations, first):
        if slots.seat(observation) == slots.capacity:
            slots.weigh()
            free = (forced := slots.forced()) < 0
            slots.drop(np.where(free, decide(number, free), forced) if free.any() else forced)


def roll_out(
    policy: Policy,
    observations: Sequence[Observation],
    capacity: int,
    count: int = 1,
    random: np.random.Generator | None = None,
    explored: range | None = None,
    recorded: Collection[int] = (),
) -> Rollouts:
    """Greedy, but for the `explored` frames, on which each rollout samples. All share the steps before those.

    Only the `recorded` steps are kept, so memory does not grow with the stream.
    """
    slots = SLOTS[policy.config.preset](policy.config, capacity)
    explored = range(len(observations)) if explored is None else explored
    steps: list[Move] = []
    keeps = 0.0

    def decide(number: int, free: Mask) -> Rows:
        nonlocal keeps
        tokens = slots.tokens()
        dropped = act(policy(*tokens), random if number in explored else None)
        if number in recorded:
            steps.append(Move(*tokens, dropped, free))
        keeps += np.count_nonzero((dropped != capacity) & free) / len(dropped)
        return dropped

    play(slots, observations[: explored.start], decide)
    slots.branch(count)
    play(slots, observations[explored.start :], decide, explored.start)
    times = np.sort(slots.times[:, : min(capacity, len(observations))], axis=1)
    return Rollouts(times, steps, keeps / max(1, len(observations) - capacity))
