"""The one interface of every strictly online selector."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from svmem.errors import InputError, SelectorError, SvmemError, described
from svmem.limits import MAX_CAPACITY
from svmem.models.observation import Observation

State = dict[str, NDArray[Any]]

_OTHER_LIST = "not-per-slot."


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
    per_slot: ClassVar[tuple[str, ...] | None] = None
    """Which of those are lists with an entry for each slot. If it is not said, those that have always had as many."""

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
        self._other_lists: set[str] = set()

    @abstractmethod
    def choose(self, observation: Observation) -> int | None:
        """With every slot taken: the slot that the observed frame replaces, or None to discard it."""

    def admit(self, observation: Observation) -> bool:
        """While a slot is free: whether the observed frame takes it."""
        return True

    def step(self, observation: Observation) -> int | None:
        """Take one frame, and return the slot that now holds it, if any."""
        self._note_other_lists()
        if self.seen == 0:
            self.start_time = observation.time
        with blaming(self):
            is_full = len(self.times) >= self.capacity
            slot = self.choose(observation) if is_full else len(self.times) if self.admit(observation) else None
        if slot is not None and not (isinstance(slot, Integral) and 0 <= slot < self.capacity):
            allowed = f"None or a slot from 0 to {self.capacity - 1}"
            raise SelectorError(f"{type(self).__name__}.choose returned {slot!r}; it must be {allowed}")
        if slot is not None:
            self.times[slot : slot + 1] = [observation.time]
        self.seen, self.last_time = self.seen + 1, observation.time
        return slot

    def vacate(self, slot: int) -> None:
        """Forget a slot's frame for good. The last filled slot moves into its place."""
        self._note_other_lists()
        inferred = (name for name in self._lists() if name not in self._other_lists)
        for name in ("times", *(inferred if self.per_slot is None else self.per_slot)):
            values = getattr(self, name)
            values[slot] = values[-1]
            values.pop()

    def state(self) -> State:
        """All that is needed to go on exactly."""
        state = {name: np.array(getattr(self, name)) for name in self._state_names()}
        if odd := next((name for name, array in state.items() if array.dtype.kind not in "biuf"), None):
            raise SelectorError(
                f"{type(self).__name__}.{odd} cannot be saved, as it holds something other than numbers"
            )
        return state | {_OTHER_LIST + name: np.array(True) for name in sorted(self._other_lists)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._note_other_lists()
        self._other_lists |= {name for name in self.saved if _OTHER_LIST + name in state}
        for name in self._state_names():
            value = state[name]
            if value.ndim == 0:
                setattr(self, name, value.item())
            elif isinstance(getattr(self, name), list):
                setattr(self, name, value.tolist() if value.ndim == 1 else list(value))
            else:
                setattr(self, name, value)

    def _lists(self) -> list[str]:
        return [name for name in self.saved if name != "times" and isinstance(getattr(self, name, None), list)]

    def _note_other_lists(self) -> None:
        self._other_lists.update(name for name in self._lists() if len(getattr(self, name)) != len(self.times))

    def _state_names(self) -> tuple[str, ...]:
        return ("seed", "seen", "start_time", "last_time", "fades", "times", *self.saved)


@contextmanager
def blaming(selector: Selector) -> Iterator[None]:
    """Whatever a selector's own code raises becomes one line that says where."""
    try:
        yield
    except SvmemError:
        raise
    except Exception as error:
        *_, last = traceback.extract_tb(error.__traceback__)
        place = f"{Path(last.filename).name} line {last.lineno}"
        raise SelectorError(
            f"the selector {type(selector).__name__} failed at {place} with {described(error)}"
        ) from error


def checked_capacity(capacity: int) -> int:
    if isinstance(capacity, bool) or not isinstance(capacity, Integral) or not 1 <= capacity <= MAX_CAPACITY:
        raise InputError(f"the capacity K must be a whole number from 1 to {MAX_CAPACITY}, not {capacity!r}")
    return int(capacity)
