"""MA-LMM's memory bank, read for whole frames."""

import numpy as np

from svmem.selectors.clusters import SCORE_TIE, ClusterSelector, joint_centroid


class MaLmm(ClusterSelector):
    """Merges the two most similar slots that are neighbours in time."""

    def pick_pair(self, times: list[float]) -> tuple[int, int]:
        order = np.argsort(times)
        directions = self.centroids[order] / np.linalg.norm(self.centroids[order], axis=1, keepdims=True)
        first = int(np.einsum("nd,nd->n", directions[:-1], directions[1:]).argmax())
        earlier, later = order[first : first + 2].tolist()
        centroid = joint_centroid(self.centroids, self.masses, earlier, later)
        cosines = self.features[[earlier, later]] @ centroid / np.linalg.norm(centroid)
        return (later, earlier) if cosines[1] > cosines[0] + SCORE_TIE else (earlier, later)
