"""One sharp, typical frame for each of K clusters of content."""

import numpy as np

from svmem.selectors.clusters import SCORE_TIE, ClusterSelector, Floats, ward_costs
from svmem.selectors.coverage import least_missed

# Every slot counts as holding this share of an average slot's frames. Without it, old slots grow
# too heavy to merge and the memory stops taking in new scenes.
_NEWCOMER_SHARE = 0.15
_SHARPNESS_WEIGHT = 0.3


class Merge(ClusterSelector):
    def pick_pair(self, times: list[float]) -> tuple[int, int]:
        costs = self.costs()
        tied = costs <= costs.min() * (1 + 1e-12)
        if tied.sum() == 2:
            first, second = sorted(np.argwhere(tied)[0].tolist(), key=times.__getitem__)
            return (second, first) if self.leads()[second, first] > SCORE_TIE else (first, second)

        # Content cannot decide, as on still video, so time does.
        may_merge_into = tied & (self.leads() <= SCORE_TIE)
        dropped = least_missed(times, self.start_time, np.flatnonzero(may_merge_into.any(axis=1)).tolist())
        partners: list[int] = np.flatnonzero(may_merge_into[dropped]).tolist()
        return min(partners, key=lambda row: abs(times[row] - times[dropped])), dropped

    def costs(self) -> Floats:
        return ward_costs(self.centroids, self.masses + _NEWCOMER_SHARE * self.seen / self.capacity)

    def leads(self) -> Floats:
        """How much better row i's frame is than row j's at standing for the two of them merged."""
        fits = self.features @ self.centroids.T * self.masses
        scores = (fits.diagonal()[:, None] + fits) / (self.masses[:, None] + self.masses)
        scores += _SHARPNESS_WEIGHT * np.log1p(self.sharpness)[:, None]
        return scores - scores.T
