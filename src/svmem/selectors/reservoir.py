"""Vitter's Algorithm R: every K of the frames seen so far are equally likely to be held."""

import random

from svmem.models.observation import Observation
from svmem.selectors.base import Selector


class Reservoir(Selector):
    needs_features = False
    is_random = True

    def choose(self, observation: Observation) -> int | None:
        slot = self.draw()
        return slot if slot < self.capacity else None

    def draw(self) -> int:
        """From 0 to `seen` inclusive. Each step has its own generator, so there is none to save."""
        return random.Random(f"{self.seed}:{self.seen}").randint(0, self.seen)
