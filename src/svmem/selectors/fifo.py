"""The newest K frames."""

from svmem.models.observation import Observation
from svmem.selectors.base import Selector


class Fifo(Selector):
    needs_features = False

    def choose(self, observation: Observation) -> int:
        return self.times.index(min(self.times))
