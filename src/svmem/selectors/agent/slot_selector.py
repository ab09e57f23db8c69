"""A selector whose books are `Slots`."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.agent.slots import Rows, Slots
from svmem.selectors.base import Selector, State


class SlotSelector(Selector):
    slots: Slots

    @abstractmethod
    def decide(self) -> Rows:
        """The column that goes, once the slots are weighed."""

    def admit(self, observation: Observation) -> bool:
        self.slots.fades, self.slots.start_time = self.fades, self.start_time
        self.slots.seat(observation)
        return True

    def choose(self, observation: Observation) -> int | None:
        self.admit(observation)
        self.slots.weigh()
        self.slots.drop(dropped := self.decide())
        return None if dropped[0] == self.capacity else int(dropped[0])

    def vacate(self, slot: int) -> None:
        super().vacate(slot)
        self.slots.vacate(slot)

    def state(self) -> State:
        names = self.slots.columns + self.slots.shared
        return super().state() | {f"slots.{name}": np.array(getattr(self.slots, name)) for name in names}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        for name in self.slots.columns + self.slots.shared:
            value = state[f"slots.{name}"]
            if value.shape != np.shape(getattr(self.slots, name)):
                raise KeyError(f"slots.{name} in the shape that this selector needs")
            setattr(self.slots, name, value.copy() if value.ndim else value.item())
