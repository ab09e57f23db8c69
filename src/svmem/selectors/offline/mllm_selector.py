"""An approximation of the M-LLM selector: its greedy choice, on image-text scores in place of its own model."""

from collections.abc import Sequence

from svmem.models.observation import Observation
from svmem.selectors.offline.base import QuerySelector, Scores, best_first
from svmem.selectors.offline.uniform import evenly_spaced

_CANDIDATES = 128


class MllmSelector(QuerySelector):
    def select(self, observations: Sequence[Observation], question: str, relevance: Scores) -> list[int]:
        candidates = evenly_spaced(len(relevance), max(_CANDIDATES, self.capacity))
        radius = len(candidates) // (4 * self.capacity)
        chosen: list[int] = []
        for place in best_first(relevance[candidates]):
            if all(abs(place - other) > radius for other in chosen):
                chosen.append(place)
        return sorted(candidates[place] for place in chosen[: self.capacity])
