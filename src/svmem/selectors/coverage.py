"""Frames spread evenly over the time so far."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.base import Selector
from svmem.selectors.fading import faded_time

# Ties are common and must be exact, so costs are worked out in whole microseconds.
_TICKS_PER_SECOND = 1_000_000


class Coverage(Selector):
    """Keeps the mean distance from any moment to the nearest kept frame as small as it can."""

    needs_features = False

    def choose(self, observation: Observation) -> int | None:
        dropped = least_missed(self, [*self.times, observation.time], range(self.capacity + 1))
        return None if dropped == self.capacity else dropped


def least_missed(selector: Selector, times: Sequence[float], candidates: Iterable[int]) -> int:
    """The candidate that coverage can best spare. On a tie: the last, incoming frame, or else the earliest."""
    start, *moments = selector.start_time, *times
    if selector.fades:
        start, *moments = faded_time([start, *moments], times[-1]).tolist()
    costs = removal_costs(moments, start)
    return min(candidates, key=lambda index: (costs[index], index != len(times) - 1, times[index]))


def removal_costs(times: Sequence[float], start_time: float) -> list[int]:
    order = np.argsort(times)
    ticks = [round((times[index] - start_time) * _TICKS_PER_SECOND) for index in order]
    costs = np.empty(len(times), object)  # squared, they outgrow 64 bits within an hour
    costs[order] = costs_of_gaps(*gaps_around(np.array(ticks, object)))
    return costs.tolist()


def gaps_around(ordered: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Before and after each frame, given its time since the start. This and the next also take a batch of memories."""
    before, after = ordered.copy(), np.zeros_like(ordered)
    before[..., 1:] = after[..., :-1] = ordered[..., 1:] - ordered[..., :-1]
    return before, after


def costs_of_gaps(before: NDArray[Any], after: NDArray[Any]) -> NDArray[Any]:
    """How much the squared inner gaps, plus twice the squared edge gaps, grow without each frame."""
    costs = 2 * before * after
    costs[..., :1] = after[..., :1] * (after[..., :1] + 4 * before[..., :1])
    costs[..., -1:] = before[..., -1:] ** 2
    return costs
