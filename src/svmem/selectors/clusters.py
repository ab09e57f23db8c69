"""The bookkeeping of selectors in which each slot stands for a cluster of frames."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.base import Selector

Floats = NDArray[np.float64]


# Two unit vectors are always equally close to their mean, but for rounding.
SCORE_TIE = 1e-6


class ClusterSelector(Selector):
    """Each slot has a real frame, a mass (the frames that it stands for) and their centroid.

    The incoming frame joins as row K of these arrays, with mass 1, and one pair is merged.
    """

    saved: ClassVar[tuple[str, ...]] = ("features", "sharpness", "centroids", "masses")

    def __init__(self, capacity: int, seed: int = 0) -> None:
        super().__init__(capacity, seed)
        self.features = np.zeros((self.capacity + 1, 0), np.float32)
        self.centroids: Floats = np.zeros((self.capacity + 1, 0))
        self.sharpness: Floats = np.zeros(self.capacity + 1)
        self.masses: Floats = np.zeros(self.capacity + 1)

    @abstractmethod
    def pick_pair(self, times: list[float]) -> tuple[int, int]:
        """Of the K + 1 rows: the one whose frame stays, and the one that is merged into it."""

    def admit(self, observation: Observation) -> bool:
        if self.seen == 0:
            self.features = np.zeros((self.capacity + 1, len(observation.feature)), np.float32)
            self.centroids = np.zeros(self.features.shape)
        self.seat(len(self.times), observation)
        return True

    def choose(self, observation: Observation) -> int | None:
        self.seat(self.capacity, observation)
        return self.merge(*self.pick_pair([*self.times, observation.time]))

    def seat(self, row: int, observation: Observation) -> None:
        self.features[row] = self.centroids[row] = observation.feature
        self.sharpness[row], self.masses[row] = observation.sharpness, 1

    def merge(self, kept: int, dropped: int) -> int | None:
        """Merge two rows, and return the slot that the incoming frame takes, if any."""
        self.centroids[kept] = self.joint_centroid(kept, dropped)
        self.masses[kept] += self.masses[dropped]
        if dropped == self.capacity:
            return None
        for rows in self._rows():
            rows[dropped] = rows[self.capacity]
        return dropped

    def vacate(self, slot: int) -> None:
        super().vacate(slot)
        for rows in self._rows():
            rows[slot] = rows[len(self.times)]
            rows[len(self.times) :] = 0

    def _rows(self) -> tuple[NDArray[Any], ...]:
        return self.features, self.sharpness, self.centroids, self.masses

    def joint_centroid(self, first: int, second: int) -> Floats:
        share = self.masses[second] / (self.masses[first] + self.masses[second])
        return self.centroids[first] + share * (self.centroids[second] - self.centroids[first])


def earliest_best_pair(costs: Floats, times: list[float]) -> list[int]:
    """The rows of the cheapest pair, in time order."""
    order = np.argsort(times)
    return order[list(divmod(int(costs[np.ix_(order, order)].argmin()), len(times)))].tolist()


def ward_costs(centroids: Floats, weights: Floats, separation: Floats | float = 0) -> Floats:
    """What merging each pair would add to the weighted squared error. Infinite on the diagonal."""
    costs = pair_weights(weights) * (squared_distances(centroids) + separation)
    np.fill_diagonal(costs, np.inf)
    return costs


def pair_weights(weights: Floats) -> Floats:
    """This and the next also take a batch of memories."""
    first, second = weights[..., :, None], weights[..., None, :]
    return first * second / (first + second)


def squared_distances(centroids: Floats) -> Floats:
    products = centroids @ centroids.swapaxes(-1, -2)
    lengths = products.diagonal(axis1=-2, axis2=-1)
    distances = lengths[..., :, None] + lengths[..., None, :] - 2 * products
    distances[distances < 1e-10] = 0  # rounding must not break the ties of a still picture
    return distances
