"""The agent's teacher as a rule: lose the frame that shows the least of its own."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.distinct_slots import DistinctSlots
from svmem.selectors.agent.slot_selector import SlotSelector
from svmem.selectors.agent.slots import Rows


class Distinct(SlotSelector):
    slots: DistinctSlots

    def __init__(self, capacity: int, seed: int = 0) -> None:
        super().__init__(capacity, seed)
        self._fit(1)

    def admit(self, observation: Observation) -> bool:
        if self.seen == 0:
            self._fit(len(observation.layout))
        return super().admit(observation)

    def decide(self) -> Rows:
        return self.slots.cheapest()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._fit(state["slots.features"].shape[-1])
        super().restore(state)

    def _fit(self, feature_width: int) -> None:
        """It takes any encoder, so it learns the width from what it is given."""
        config = AgentConfig.model_validate({"preset": "sensing", "feature_width": feature_width})
        self.slots = DistinctSlots(config, self.capacity)
