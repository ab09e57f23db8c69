"""The bookkeeping of selectors in which each slot stands for a cluster of frames."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.base import Selector

Floats = NDArray[np.float64]
Place = int | tuple[NDArray[np.intp], NDArray[np.intp]]
"""A row, or one for each of a batch of memories."""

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
        absorb(self.centroids, self.masses, kept, dropped)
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


def joint_centroid(centroids: Floats, masses: Floats, first: Place, second: Place) -> Floats:
    share = np.asarray(masses[second] / (masses[first] + masses[second]))[..., None]
    return centroids[first] + share * (centroids[second] - centroids[first])


def absorb(centroids: Floats, masses: Floats, kept: Place, dropped: Place) -> None:
    centroids[kept] = joint_centroid(centroids, masses, kept, dropped)
    masses[kept] += masses[dropped]


def earliest_best_pair(costs: Floats, times: list[float]) -> list[int]:
    """The rows of the cheapest pair, in time order."""
    order = np.argsort(times)
    return order[list(divmod(int(costs[np.ix_(order, order)].argmin()), len(times)))].tolist()


def ward_costs(distances: Floats, weights: Floats) -> Floats:
    """What merging each pair would add to the weighted squared error. This and the next also take a batch."""
    first, second = weights[..., :, None], weights[..., None, :]
    costs, rows = first * second / (first + second) * distances, np.arange(weights.shape[-1])
    costs[..., rows, rows] = np.inf
    return costs


def squared_distances(centroids: Floats) -> Floats:
    products = centroids @ centroids.swapaxes(-1, -2)
    lengths = products.diagonal(axis1=-2, axis2=-1)
    distances = lengths[..., :, None] + lengths[..., None, :] - 2 * products
    distances[distances < 1e-10] = 0  # rounding must not break the ties of a still picture
    return distances
