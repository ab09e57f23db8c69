"""The compact preset's tokens, which describe each frame by its relations to the others and its quality.

There is too little footage to learn what things look like, but enough to learn these. Slots keep
`merge`'s books (a mass and a centroid each), on the layout vector in place of the class token.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors import fading
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.merges import Merges, cheapest_merges, excess
from svmem.selectors.agent.slots import Rows, Slots, Tokens
from svmem.selectors.clusters import Floats, absorb
from svmem.selectors.coverage import costs_of_gaps, gaps_around
from svmem.selectors.merge import cluster_distances

# Shipped weights depend on this, and on the order and the scale of each token's entries.
_MASS_SHARPNESS_POWER = 0.35


class CompactSlots(Slots):
    columns = (*Slots.columns, "centroids", "masses", "qualities")
    shared = (*Slots.shared, "previous")

    merges: Merges
    """As of the last call of `weigh`."""

    def __init__(self, config: AgentConfig, capacity: int) -> None:
        super().__init__(config, capacity)
        self.centroids = np.zeros(self.features.shape)
        self.masses = np.zeros(self.times.shape)
        self.qualities = np.zeros((*self.times.shape, 3))
        """Sharpness, text, and likeness to the frame before."""
        self.previous = np.zeros(config.feature_width, np.float32)

    @staticmethod
    def token_widths(config: AgentConfig) -> tuple[int, int]:
        return 11, 7

    def feature_of(self, observation: Observation) -> NDArray[np.float32]:
        return observation.layout

    def seat(self, observation: Observation) -> int:
        if self.fades:
            self.masses[:, : self.filled] *= fading.decay(self.times[:, : self.filled], self.now, observation.time)
        column, layout, sharpness = super().seat(observation), observation.layout, observation.sharpness
        self.centroids[:, column] = layout
        self.masses[:, column] = (1 + sharpness) ** _MASS_SHARPNESS_POWER
        self.qualities[:, column] = np.log1p(sharpness), observation.text, layout @ self.previous
        self.previous = layout
        return column

    def drop(self, dropped: Rows) -> None:
        rows = np.arange(len(dropped))
        absorb(self.centroids, self.masses, (rows, self.merges.partner[rows, dropped]), (rows, dropped))
        super().drop(dropped)

    def weigh(self) -> None:
        self._shares = self.masses / self.masses.sum(axis=1, keepdims=True) * self.capacity
        distances = cluster_distances(self.centroids, self.times, self.start_time, self.now, self.fades)
        self._fits = self.features.astype(np.float64) @ self.centroids.swapaxes(1, 2)
        self.merges = cheapest_merges(distances, self._fits, self._shares, self.qualities)

    @property
    def log_cost(self) -> Floats:
        """Of losing each frame, as the teacher sees it."""
        return self.merges.log_cost

    def tokens(self) -> tuple[Tokens, Tokens]:
        semantic = np.stack(self._semantic_entries(), axis=-1, dtype=np.float32)
        return np.concatenate([semantic, semantic.mean(axis=1, keepdims=True)], axis=1), self._temporal_tokens()

    def _semantic_entries(self) -> list[NDArray[Any]]:
        sharpness, text, steadiness = np.moveaxis(self.qualities, -1, 0)
        likeness_to_the_stream = self.features @ self.running_mean.astype(np.float32)
        return [
            *cost_entries(self.merges.log_cost),
            self.merges.distance.clip(max=4),
            (4 * self.merges.lead).clip(-2, 2),
            self._fits.diagonal(axis1=1, axis2=2),
            np.log(self._shares + 0.01) / 2,
            likeness_to_the_stream,
            sharpness / 3,
            text / 2,
            steadiness,
        ]

    def _temporal_tokens(self) -> Tokens:
        positions = self.positions * self.capacity
        in_time_order = np.arange(len(positions))[:, None], positions.argsort(axis=1)
        ordered = positions[in_time_order]
        before, after = gaps_around(ordered)
        age, is_oldest = self.capacity - ordered, ordered == ordered[:, :1]
        entries = [*cost_entries(np.log(costs_of_gaps(before, after) + 1e-9)), before, after, age, is_oldest]
        tokens = np.empty((*positions.shape, len(entries)), np.float32)
        tokens[in_time_order] = np.stack(entries, axis=-1).clip(-4, 4)
        return tokens


def cost_entries(log_costs: Floats) -> tuple[Floats, Floats, Floats]:
    """Its excess over the cheapest, up close and from afar, and the cost itself."""
    over = excess(log_costs)
    return (10 * over).clip(-4, 4), over.clip(-4, 4), log_costs / 4
