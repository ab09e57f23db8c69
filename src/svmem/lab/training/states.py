"""A bounded draw of the states that a stream passes through, and batches of them."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

States = tuple[NDArray[Any], ...]
"""The two branches' tokens and whatever is learned from them, each with a row for a state. All have one K."""


class Draw:
    """Up to `size` of the steps that it is offered, without knowing how many will come."""

    def __init__(self, size: int, random: np.random.Generator) -> None:
        self.offered = 0
        self._size, self._random = size, random
        self._drawn: list[tuple[float, int, States]] = []

    def offer(self, states: States, weight: float = 1) -> None:
        self.offered += 1
        key = -self._random.exponential() / weight
        if len(self._drawn) < self._size:
            heapq.heappush(self._drawn, (key, self.offered, states))
        elif key > self._drawn[0][0]:
            heapq.heapreplace(self._drawn, (key, self.offered, states))

    def states(self) -> States:
        """Empty if none was offered."""
        return joined([states for *_, states in self._drawn])


def joined(parts: Sequence[States]) -> States:
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def batches(streams: Sequence[States], count: int, size: int, random: np.random.Generator) -> Iterator[States]:
    """Each batch mixes the streams that have the same K."""
    widths = [states[1].shape[1] for states in streams if states]
    pools = {width: joined([one for one in streams if one and one[1].shape[1] == width]) for width in set(widths)}
    for _ in range(count if widths else 0):
        pool = pools[widths[int(random.integers(len(widths)))]]
        rows = random.integers(len(pool[0]), size=size)
        yield tuple(array[rows] for array in pool)
