"""Any K frames, all equally likely."""

import random
from collections.abc import Sequence

from svmem.models.observation import Observation
from svmem.selectors.offline.base import OfflineSelector


class RandomFrames(OfflineSelector):
    is_random = True

    def select(self, observations: Sequence[Observation]) -> list[int]:
        return sorted(random.Random(self.seed).sample(range(len(observations)), self.capacity))
