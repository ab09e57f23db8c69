"""The agent as an online selector."""

from svmem.errors import ModelError
from svmem.models.observation import Observation
from svmem.selectors.agent.network import Network, act
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.slot_selector import SlotSelector
from svmem.selectors.agent.slots import Rows


class Agent(SlotSelector):
    def __init__(self, network: Network, capacity: int, seed: int = 0) -> None:
        super().__init__(capacity, seed)
        self.network = network
        self.encoder = network.config.encoder
        self.slots = SLOTS[network.config.preset](network.config, self.capacity)

    def admit(self, observation: Observation) -> bool:
        if len(observation.feature) != self.network.config.feature_width:
            raise ModelError(
                f"the agent was trained on {self.network.config.feature_width} features of {self.encoder}, "
                f"but is given {len(observation.feature)}"
            )
        return super().admit(observation)

    def decide(self) -> Rows:
        forced = self.slots.forced()
        return forced if forced[0] >= 0 else act(self.network(*self.slots.tokens()))
