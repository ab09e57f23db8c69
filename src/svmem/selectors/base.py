"""The one interface of every strictly online selector."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from svmem.errors import InputError
from svmem.limits import MAX_CAPACITY
from svmem.models.observation import Observation

State = dict[str, NDArray[Any]]


class Selector(ABC):
    """Decides, frame by frame, what fills `capacity` slots.

    It sees the incoming frame and its own state: never a question, a length or a later frame.
    """

    needs_features: ClassVar[bool] = True
    """False saves running the encoder, and leaves `Observation.feature` empty."""
    is_random: ClassVar[bool] = False
    """Whether `seed` matters."""
    saved: ClassVar[tuple[str, ...]] = ()
    """The attributes to save with a memory: numbers, arrays, or lists of either."""

    encoder: str | None = None
    """The one encoder whose features it understands, if it is so bound."""

    def __init__(self, capacity: int, seed: int = 0) -> None:
        self.capacity = checked_capacity(capacity)
        self.seed = seed
        self.seen = 0
        """Frames before the incoming one."""
        self.start_time = 0.0
        self.last_time = 0.0
        """Of the frame before the incoming one."""
        self.fades = False
        """Whether to hold the recent past more finely than the distant. A selector may ignore it."""
        self.times: list[float] = []
        """The time of each slot's frame. Slots are not in time order."""

    @abstractmethod
    def choose(self, observation: Observation) -> int | None:
        """With every slot taken: the slot that the observed frame replaces, or None to discard it."""

    def admit(self, observation: Observation) -> bool:
        """While a slot is free: whether the observed frame takes it."""
        return True

    def step(self, observation: Observation) -> int | None:
        """Take one frame, and return the slot that now holds it, if any."""
        if self.seen == 0:
            self.start_time = observation.time
        if len(self.times) < self.capacity:
            slot = len(self.times) if self.admit(observation) else None
        else:
            slot = self.choose(observation)
            if slot is not None and not (isinstance(slot, Integral) and 0 <= slot < self.capacity):
                raise InputError(
                    f"{type(self).__name__}.choose returned {slot!r}; "
                    f"it must be None or a slot from 0 to {self.capacity - 1}"
                )
        if slot is not None:
            self.times[slot : slot + 1] = [observation.time]
        self.seen, self.last_time = self.seen + 1, observation.time
        return slot

    def vacate(self, slot: int) -> None:
        """Forget a slot's frame for good. The last filled slot moves into its place."""
        held = len(self.times)
        for values in (getattr(self, name) for name in ("times", *self.saved)):
            if isinstance(values, list) and len(values) == held:  # one entry for each slot
                values[slot] = values[-1]
                values.pop()

    def state(self) -> State:
        """All that is needed to go on exactly."""
        return {name: np.array(getattr(self, name)) for name in self._state_names()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        for name in self._state_names():
            value = state[name]
            if value.ndim == 0:
                setattr(self, name, value.item())
            elif isinstance(getattr(self, name), list):
                setattr(self, name, value.tolist() if value.ndim == 1 else list(value))
            else:
                setattr(self, name, value)

    def _state_names(self) -> tuple[str, ...]:
        return ("seed", "seen", "start_time", "last_time", "fades", "times", *self.saved)


def checked_capacity(capacity: int) -> int:
    if isinstance(capacity, bool) or not isinstance(capacity, Integral) or not 1 <= capacity <= MAX_CAPACITY:
        raise InputError(f"the capacity K must be a whole number from 1 to {MAX_CAPACITY}, not {capacity!r}")
    return int(capacity)
