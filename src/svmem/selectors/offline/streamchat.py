"""StreamChat's short-term memory and tree of summaries, read for whole frames."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.offline.base import QuerySelector, Scores, best_first
from svmem.selectors.offline.clustering import central_members

_WINDOW = 20
_FORGETTING = 5
_CHUNK = 40
_FRAMES_PER_NODE = 5
_NODES_PER_PARENT = 10


class StreamChat(QuerySelector):
    """It never uses the duration, but holds more than K frames between questions."""

    needs_features = True
    is_random = True
    knows_duration = False
    favours_newest = True
    """The released code favours the oldest frame of the window, against its own forgetting curve."""

    def __init__(self, capacity: int, seed: int = 0) -> None:
        super().__init__(capacity, seed)
        self._nodes: dict[tuple[int, int], list[int]] = {}

    def select(self, observations: Sequence[Observation], question: str, relevance: Scores) -> list[int]:
        window = list(range(len(observations)))[-_WINDOW:]
        chances = recall_chances(len(window))[:: -1 if self.favours_newest else 1]
        count = min(len(window), max(1, self.capacity // 4))
        recent = np.random.default_rng(self.seed).choice(window, count, replace=False, p=chances)

        unfinished = range(len(observations) // _CHUNK * _CHUNK, len(observations))
        stored = sorted({*self._summaries(observations), *unfinished, *window})
        return self.topped_up(recent, (stored[place] for place in best_first(relevance[stored])))

    def _summaries(self, observations: Sequence[Observation]) -> list[int]:
        """The frames of the nodes that have no parent yet."""
        summaries: list[int] = []
        nodes, depth = len(observations) // _CHUNK, 0
        while nodes:
            for number in range(nodes - nodes % _NODES_PER_PARENT, nodes):
                summaries += self._node(observations, depth, number)
            nodes, depth = nodes // _NODES_PER_PARENT, depth + 1
        return summaries

    def _node(self, observations: Sequence[Observation], depth: int, number: int) -> list[int]:
        """A finished node never changes, so it is worked out once for a stream."""
        if (depth, number) not in self._nodes:
            if depth == 0:
                members = list(range(number * _CHUNK, (number + 1) * _CHUNK))
            else:
                children = range(number * _NODES_PER_PARENT, (number + 1) * _NODES_PER_PARENT)
                members = [index for child in children for index in self._node(observations, depth - 1, child)]
            central = central_members([observations[index] for index in members], _FRAMES_PER_NODE, self.seed)
            self._nodes[depth, number] = [members[place] for place in central]
        return self._nodes[depth, number]


def recall_chances(window: int) -> NDArray[np.float64]:
    """The forgetting curve, from the most favoured frame to the least."""
    strength = np.exp(-np.arange(window) / _FORGETTING)
    return strength / strength.sum()
