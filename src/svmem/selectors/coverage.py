"""Frames spread evenly over the time so far."""

from collections.abc import Iterable, Sequence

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
    """How much the squared inner gaps, plus twice the squared edge gaps, grow without each frame."""
    order = sorted(range(len(times)), key=times.__getitem__)
    ticks = [round((times[index] - start_time) * _TICKS_PER_SECOND) for index in order]
    costs = [0] * len(times)
    for rank, index in enumerate(order):
        if rank == 0:
            after = ticks[1] - ticks[0]
            costs[index] = after * (after + 4 * ticks[0])
        elif rank == len(order) - 1:
            costs[index] = (ticks[rank] - ticks[rank - 1]) ** 2
        else:
            costs[index] = 2 * (ticks[rank] - ticks[rank - 1]) * (ticks[rank + 1] - ticks[rank])
    return costs
