"""The agent as an online selector."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.errors import ModelError
from svmem.models.observation import Observation
from svmem.selectors.agent.network import Network, act
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.base import Selector, State


class Agent(Selector):
    def __init__(self, network: Network, capacity: int, seed: int = 0) -> None:
        super().__init__(capacity, seed)
        self.network = network
        self.encoder = network.config.encoder
        self._slots = SLOTS[network.config.preset](network.config, self.capacity)

    def admit(self, observation: Observation) -> bool:
        if len(observation.feature) != self.network.config.feature_width:
            raise ModelError(
                f"the agent was trained on {self.network.config.feature_width} features of {self.encoder}, "
                f"but is given {len(observation.feature)}"
            )
        self._slots.fades, self._slots.start_time = self.fades, self.start_time
        self._slots.seat(observation)
        return True

    def choose(self, observation: Observation) -> int | None:
        self.admit(observation)
        dropped = act(self.network(*self._slots.tokens()))
        self._slots.drop(dropped)
        return None if dropped[0] == self.capacity else int(dropped[0])

    def vacate(self, slot: int) -> None:
        super().vacate(slot)
        self._slots.vacate(slot)

    def state(self) -> State:
        names = self._slots.columns + self._slots.shared
        return super().state() | {f"slots.{name}": np.array(getattr(self._slots, name)) for name in names}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        for name in self._slots.columns + self._slots.shared:
            value = state[f"slots.{name}"]
            if value.shape != np.shape(getattr(self._slots, name)):
                raise KeyError(f"slots.{name} in the shape that this agent needs")
            setattr(self._slots, name, value.copy() if value.ndim else value.item())
