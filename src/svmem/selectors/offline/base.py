"""The interfaces of selectors that may see more than an online one.

Both get every frame up to the time of asking, always more than K, and return at most K indices.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.base import checked_capacity

Scores = NDArray[np.float32]


class _Privileged:
    needs_features: ClassVar[bool] = False
    is_random: ClassVar[bool] = False
    encoder: str | None = None

    def __init__(self, capacity: int, seed: int = 0) -> None:
        self.capacity = checked_capacity(capacity)
        self.seed = seed

    def topped_up(self, chosen: Iterable[int], reserves: Iterable[int]) -> list[int]:
        """The chosen indices, and then reserves in their order, until there are K."""
        return sorted(list(dict.fromkeys(map(int, [*chosen, *reserves])))[: self.capacity])


class OfflineSelector(_Privileged, ABC):
    @abstractmethod
    def select(self, observations: Sequence[Observation]) -> list[int]: ...


class QuerySelector(_Privileged, ABC):
    knows_duration: ClassVar[bool] = True

    @abstractmethod
    def select(self, observations: Sequence[Observation], question: str, relevance: Scores) -> list[int]:
        """`relevance` is each frame's image-text cosine with the question."""


def best_first(scores: Scores) -> list[int]:
    return np.argsort(-scores, kind="stable").tolist()
