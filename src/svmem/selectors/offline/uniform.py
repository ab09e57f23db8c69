"""Even spacing, which takes knowing the length."""

from collections.abc import Sequence

from svmem.models.observation import Observation
from svmem.selectors.offline.base import OfflineSelector


class Uniform(OfflineSelector):
    def select(self, observations: Sequence[Observation]) -> list[int]:
        return evenly_spaced(len(observations), self.capacity)


def evenly_spaced(count: int, capacity: int) -> list[int]:
    """The centres of `capacity` equal bins over `count` frames, or all of them if they are fewer."""
    if count <= capacity:
        return list(range(count))
    return [(2 * index + 1) * count // (2 * capacity) for index in range(capacity)]
