"""The pseudo-labels of the cold start.

A teacher gives each memory a row of K + 1 shares, by the column that should go. Ties share the label.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.agent.compact_slots import CompactSlots
from svmem.selectors.agent.merges import excess
from svmem.selectors.agent.slots import Slots
from svmem.selectors.coverage import removal_costs

Labels = NDArray[np.float32]
Teacher = Callable[[Slots], Labels]

_MERGE_SHARPNESS = 20.0


def cheapest(costs: NDArray[np.float64]) -> Labels:
    """Discard if that is among the cheapest actions, and else replace any of the cheapest slots."""
    tied = costs <= costs.min(axis=1, keepdims=True)
    tied[tied[:, -1], :-1] = False
    return (tied / tied.sum(axis=1, keepdims=True)).astype(np.float32)


def coverage_labels(slots: Slots) -> Labels:
    return cheapest(np.array([removal_costs(times, slots.start_time) for times in slots.times.tolist()], float))


def merge_labels(slots: Slots) -> Labels:
    """The semantic teacher of the compact and sensing presets: the cheapest loss.

    Labels soften as costs near a tie, so that the branch learns to leave close calls to the other.
    """
    assert isinstance(slots, CompactSlots)
    logits = (-_MERGE_SHARPNESS * excess(slots.log_cost)).clip(-30, 30)
    discard = 1 / (1 + np.exp(-logits[:, -1:]))
    slot = np.exp(logits[:, :-1])
    return np.hstack([(1 - discard) * slot / slot.sum(axis=1, keepdims=True), discard]).astype(np.float32)


class RelevanceAndNovelty:
    """The paper's semantic teacher on one stream, with the features of its own encoder."""

    def __init__(self, observations: Sequence[Observation], threshold: float) -> None:
        self._threshold = threshold
        self._times = np.array([observation.time for observation in observations])
        self._features = np.stack([observation.feature for observation in observations])
        sums = self._features.cumsum(axis=0, dtype=np.float64)[:-1]
        directions = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
        self._relevance = np.concatenate([[1], (directions * self._features[1:]).sum(axis=1)])

    def __call__(self, slots: Slots) -> Labels:
        numbers = self._times.searchsorted(slots.times)
        return self._labels(numbers[:, :-1], int(numbers[0, -1]))

    def keep_share(self, capacity: int) -> float:
        """How often it keeps a frame when left to itself."""
        held, keeps = np.arange(capacity + 1), 0
        for number in range(capacity, len(self._times)):
            dropped = self._labels(held[None, :-1], number).argmax()
            held[dropped] = number
            keeps += int(dropped != capacity)
        return keeps / max(1, len(self._times) - capacity)

    def _labels(self, held: NDArray[np.intp], incoming: int) -> Labels:
        similarity = (self._features[held] @ self._features[incoming]).astype(np.float64)
        keep = self._relevance[incoming] + 1 - similarity.max(axis=1) > self._threshold
        return cheapest(np.column_stack([-similarity, np.where(keep, np.inf, -np.inf)]))


def calibrated_threshold(scenarios: Sequence[Sequence[Observation]], capacity: int, keep_share: float) -> float:
    """Cosines differ from one encoder to the next, so the threshold is found by bisection."""
    low, high = 0.0, 2.0
    for _ in range(12):
        middle = (low + high) / 2
        share = np.mean([RelevanceAndNovelty(observations, middle).keep_share(capacity) for observations in scenarios])
        low, high = (middle, high) if share > keep_share else (low, middle)
    return (low + high) / 2
