"""K-means over all frames, and the frame nearest to each centre."""

import warnings
from collections.abc import Sequence

import numpy as np

from svmem.models.observation import Observation
from svmem.selectors.offline.base import OfflineSelector
from svmem.selectors.offline.uniform import evenly_spaced


class Clustering(OfflineSelector):
    needs_features = True
    is_random = True

    def select(self, observations: Sequence[Observation]) -> list[int]:
        central = central_members(observations, self.capacity, self.seed)
        unused = sorted(set(range(len(observations))) - set(central))
        spare = evenly_spaced(len(unused), self.capacity - len(central))
        return self.topped_up(central, (unused[index] for index in spare))


def central_members(observations: Sequence[Observation], clusters: int, seed: int) -> list[int]:
    """Fewer than `clusters` where there are fewer distinct frames."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(observations) <= clusters:
        return list(range(len(observations)))
    features = np.stack([observation.feature for observation in observations])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = KMeans(clusters, n_init=1, random_state=seed).fit(features)
    distances = np.linalg.norm(features - model.cluster_centers_[model.labels_], axis=1)
    return sorted(int(np.where(model.labels_ == label, distances, np.inf).argmin()) for label in set(model.labels_))
