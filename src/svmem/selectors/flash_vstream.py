"""Flash-VStream's weighted K-means, read for whole frames."""

import numpy as np

from svmem.selectors.clusters import SCORE_TIE, ClusterSelector, earliest_best_pair, ward_costs


class FlashVStream(ClusterSelector):
    """On K + 1 points the best K clusters come from merging one pair, so no iteration is needed."""

    def pick_pair(self, times: list[float]) -> tuple[int, int]:
        earlier, later = earliest_best_pair(ward_costs(self.centroids, self.masses), times)
        distances = np.linalg.norm(self.features[[earlier, later]] - self.joint_centroid(earlier, later), axis=1)
        return (later, earlier) if distances[1] < distances[0] - SCORE_TIE else (earlier, later)
