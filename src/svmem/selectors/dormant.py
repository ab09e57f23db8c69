"""What stands in for a saved memory's selector when that cannot be had."""

from collections.abc import Mapping
from typing import Any, NoReturn

from numpy.typing import NDArray

from svmem.errors import InputError
from svmem.models.observation import Observation
from svmem.selectors.base import Selector, State


class Dormant(Selector):
    """Carries the saved state, so that the memory can be asked and saved, but not added to."""

    def __init__(self, name: str, capacity: int) -> None:
        super().__init__(capacity)
        self._name = name
        self._state: State = {}

    def choose(self, observation: Observation) -> NoReturn:
        raise InputError(f"to go on with this memory, name its selector again: --selector {self._name}")

    admit = choose

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self._state = dict(state)

    def state(self) -> State:
        return self._state
