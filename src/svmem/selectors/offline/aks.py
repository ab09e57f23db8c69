"""Adaptive keyframe sampling: halve the video until a part's best frames stand out."""

import math
from collections.abc import Sequence

import numpy as np

from svmem.models.observation import Observation
from svmem.selectors.offline.base import QuerySelector, Scores, best_first
from svmem.selectors.offline.uniform import evenly_spaced

_STANDS_OUT = 0.8
_DEEPEST = 5


class Aks(QuerySelector):
    def select(self, observations: Sequence[Observation], question: str, relevance: Scores) -> list[int]:
        if np.ptp(relevance) == 0:
            return evenly_spaced(len(relevance), self.capacity)
        # Any deeper, and a part's share of the K frames would round down to none.
        chosen = split_and_pick(relevance, self.capacity, min(_DEEPEST, int(math.log2(self.capacity))))
        return self.topped_up(chosen, best_first(relevance))


def split_and_pick(relevance: Scores, capacity: int, deepest: int) -> list[int]:
    scores = (relevance - relevance.min()) / np.ptp(relevance)

    def pick(start: int, end: int, depth: int) -> list[int]:
        part = scores[start:end]
        ranked = best_first(part)
        if depth == deepest or len(part) < 2 or part[ranked[:capacity]].mean() - part.mean() > _STANDS_OUT:
            return [start + index for index in ranked[: capacity >> depth]]
        middle = start + len(part) // 2
        return pick(start, middle, depth + 1) + pick(middle, end, depth + 1)

    return sorted(pick(0, len(scores), 0))
