"""One sharp, typical frame for each of K clusters of content."""

import numpy as np
from numpy.typing import ArrayLike

from svmem.models.observation import Observation
from svmem.selectors import fading
from svmem.selectors.clusters import SCORE_TIE, ClusterSelector, Floats, squared_distances, ward_costs
from svmem.selectors.coverage import least_missed

# Every slot counts as holding this share of an average slot's frames. Without it, old slots grow
# too heavy to merge and the memory stops taking in new scenes.
NEWCOMER_SHARE = 0.15
_SHARPNESS_WEIGHT = 0.3


class Merge(ClusterSelector):
    def seat(self, row: int, observation: Observation) -> None:
        if self.fades:
            self.masses[:row] *= fading.decay(self.times, self.last_time, observation.time)
        super().seat(row, observation)

    def pick_pair(self, times: list[float]) -> tuple[int, int]:
        costs, leads = self._costs(times), self._leads()
        tied = costs <= costs.min() * (1 + 1e-12)
        if tied.sum() == 2:
            first, second = sorted(np.argwhere(tied)[0].tolist(), key=times.__getitem__)
            return (second, first) if leads[second, first] > SCORE_TIE else (first, second)

        # Content cannot decide, as on still video, so time does.
        may_merge_into = tied & (leads <= SCORE_TIE)
        dropped = least_missed(self, times, np.flatnonzero(may_merge_into.any(axis=1)).tolist())
        partners: list[int] = np.flatnonzero(may_merge_into[dropped]).tolist()
        return min(partners, key=lambda row: abs(times[row] - times[dropped])), dropped

    def _costs(self, times: list[float]) -> Floats:
        before = self.masses[:-1].sum()  # the frames seen before this one, less what has faded or expired
        distances = cluster_distances(self.centroids, times, self.start_time, times[-1], self.fades)
        return ward_costs(distances, self.masses + NEWCOMER_SHARE * before / self.capacity)

    def _leads(self) -> Floats:
        bonus = _SHARPNESS_WEIGHT * np.log1p(self.sharpness)
        return pair_leads(self.features @ self.centroids.T, self.masses, bonus)


def cluster_distances(centroids: Floats, times: ArrayLike, start_time: float, now: float, fades: bool) -> Floats:
    """Squared. This and the next also take a batch of memories."""
    return squared_distances(centroids) + (fading.separation(times, start_time, now) if fades else 0)


def pair_leads(fits: Floats, masses: Floats, bonus: Floats) -> Floats:
    """How much better frame i is than frame j at standing for the two merged. `fits` is frame i times centroid j."""
    weighted = fits * masses[..., None, :]
    own = weighted.diagonal(axis1=-2, axis2=-1)[..., :, None]
    scores = (own + weighted) / (masses[..., :, None] + masses[..., None, :]) + bonus[..., :, None]
    return scores - scores.swapaxes(-1, -2)
