"""Flash-VStream's weighted K-means, read for whole frames."""

import numpy as np

from svmem.selectors.clusters import (
    SCORE_TIE,
    ClusterSelector,
    earliest_best_pair,
    joint_centroid,
    squared_distances,
    ward_costs,
)


class FlashVStream(ClusterSelector):
    """On K + 1 points the best K clusters come from merging one pair, so no iteration is needed."""

    def pick_pair(self, times: list[float]) -> tuple[int, int]:
        earlier, later = earliest_best_pair(ward_costs(squared_distances(self.centroids), self.masses), times)
        centroid = joint_centroid(self.centroids, self.masses, earlier, later)
        distances = np.linalg.norm(self.features[[earlier, later]] - centroid, axis=1)
        return (later, earlier) if distances[1] < distances[0] - SCORE_TIE else (earlier, later)
