"""Several memories played through one stream in a batch."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmem.lab.training.policy import Policy
from svmem.models.observation import Observation
from svmem.selectors.agent.network import act
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.slots import Rows, Slots, Tokens


@dataclass(frozen=True)
class Move:
    semantic: Tokens
    temporal: Tokens
    dropped: Rows


@dataclass(frozen=True)
class Rollouts:
    times: NDArray[np.float64]
    """(rollouts, K): the final memories, in time order."""
    steps: list[Move]
    keep_rate: float


def play(slots: Slots, observations: Sequence[Observation], decide: Callable[[int], Rows]) -> None:
    """`decide` is given the number of each frame that finds the memory full."""
    for number, observation in enumerate(observations):
        if slots.seat(observation) == slots.capacity:
            slots.drop(decide(number))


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

    def decide(number: int) -> Rows:
        nonlocal keeps
        if number in explored and len(slots.times) < count:
            slots.branch(count)
        tokens = slots.tokens()
        dropped = act(policy(*tokens), random if number in explored else None)
        if number in recorded:
            steps.append(Move(*tokens, dropped))
        keeps += np.count_nonzero(dropped != capacity) / len(dropped)
        return dropped

    play(slots, observations, decide)
    times = np.sort(slots.times[:, : min(capacity, len(observations))], axis=1)
    return Rollouts(
        np.broadcast_to(times, (count, times.shape[1])), steps, keeps / max(1, len(observations) - capacity)
    )
