"""The compact preset's tokens, which describe each frame by its relations to the others and its quality.

There is too little footage to learn what things look like, but enough to learn these. Slots keep
`merge`'s books (a mass and a centroid each), on the layout vector in place of the class token.
"""

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors import fading
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.slots import Rows, Slots, Tokens
from svmem.selectors.clusters import Floats, pair_weights, squared_distances
from svmem.selectors.merge import NEWCOMER_SHARE, pair_leads

# docs/agent.md says how these were chosen. Shipped weights depend on them.
_MASS_SHARPNESS_POWER = 0.35
_DISTANCE_POWER = 1.5
_SHARPNESS_WEIGHT, _TEXT_WEIGHT, _STEADINESS_WEIGHT = 0.2, 0.05, 0.15
_TEXT_PREMIUM = 0.2
_LEAD_PREMIUM = 20.0
# Costs below this are a camera's noise. They tie, and the temporal branch decides.
_NOISE_COST = 4e-4
_TEXT = 1  # its place among the qualities


class CompactSlots(Slots):
    columns = (*Slots.columns, "centroids", "masses", "qualities")
    shared = (*Slots.shared, "previous")

    def __init__(self, config: AgentConfig, capacity: int) -> None:
        super().__init__(config, capacity)
        self.centroids = np.zeros(self.features.shape)
        self.masses = np.zeros(self.times.shape)
        self.qualities = np.zeros((*self.times.shape, 3))
        self.previous = np.zeros(config.feature_width, np.float32)
        self.log_costs = np.zeros(self.times.shape)
        """Of losing each frame, as of the last call of `tokens`."""
        self._partners: Rows = np.zeros(self.times.shape, np.intp)

    @staticmethod
    def token_widths(config: AgentConfig) -> tuple[int, int]:
        return 11, 7

    def feature_of(self, observation: Observation) -> NDArray[np.float32]:
        return observation.layout

    def seat(self, observation: Observation) -> int:
        if self.fades:
            self.masses[:, : self.filled] *= fading.decay(self.times[:, : self.filled], self.now, observation.time)
        column = super().seat(observation)
        self.centroids[:, column] = observation.layout
        self.masses[:, column] = (1 + observation.sharpness) ** _MASS_SHARPNESS_POWER
        self.qualities[:, column] = (
            np.log1p(observation.sharpness),
            observation.text,
            observation.layout @ self.previous,
        )
        self.previous = observation.layout
        return column

    def drop(self, dropped: Rows) -> None:
        rows = np.arange(len(dropped))
        kept = self._partners[rows, dropped]
        self.masses[rows, kept] += self.masses[rows, dropped]
        share = self.masses[rows, dropped] / self.masses[rows, kept]
        self.centroids[rows, kept] += share[:, None] * (self.centroids[rows, dropped] - self.centroids[rows, kept])
        super().drop(dropped)

    def tokens(self) -> tuple[Tokens, Tokens]:
        return self._semantic_tokens(), self._temporal_tokens()

    def _semantic_tokens(self) -> Tokens:
        masses = self.masses / self.masses.sum(axis=1, keepdims=True) * self.capacity
        distances = squared_distances(self.centroids)
        if self.fades:
            distances += fading.separation(self.times, self.start_time, self.now)
        fits = self.features.astype(np.float64) @ self.centroids.swapaxes(1, 2)
        bonus = self.qualities @ (_SHARPNESS_WEIGHT, _TEXT_WEIGHT, _STEADINESS_WEIGHT)
        leads = pair_leads(fits, masses, bonus)

        # What it costs to merge frame i into j: more if i holds text, or is the better of the two.
        costs = pair_weights(masses + NEWCOMER_SHARE) * (distances + 1e-9) ** _DISTANCE_POWER
        log_costs = np.log(costs) + _TEXT_PREMIUM * self.qualities[..., _TEXT, None] + _LEAD_PREMIUM * leads.clip(0)
        columns = np.arange(self.capacity + 1)
        log_costs[:, columns, columns] = np.inf
        self._partners = log_costs.argmin(axis=2)
        self.log_costs = np.maximum(log_costs.min(axis=2), np.log(_NOISE_COST))

        to_partner = np.arange(len(masses))[:, None], columns, self._partners
        tokens = np.zeros((len(masses), self.capacity + 2, 11), np.float32)
        described = [
            *_margins(self.log_costs),
            self.log_costs / 4,
            distances[to_partner].clip(max=4),
            (4 * leads[to_partner]).clip(-2, 2),
            fits[:, columns, columns],
            np.log(masses + 0.01) / 2,
            self.features @ self.running_mean.astype(np.float32),
        ]
        tokens[:, :-1] = np.concatenate([np.stack(described, axis=-1), self.qualities / (3, 2, 1)], axis=-1)
        tokens[:, -1] = tokens[:, :-1].mean(axis=1)
        return tokens

    def _temporal_tokens(self) -> Tokens:
        positions = self.positions * self.capacity
        rows, order = np.arange(len(positions))[:, None], positions.argsort(axis=1)
        ordered = positions[rows, order]
        gaps = np.zeros((len(positions), self.capacity + 2))
        gaps[:, 0], gaps[:, 1:-1] = ordered[:, 0], ordered[:, 1:] - ordered[:, :-1]
        before, after = gaps[:, :-1], gaps[:, 1:]
        # `coverage`'s removal costs, for all the rows at once.
        costs = 2 * before * after
        costs[:, 0], costs[:, -1] = after[:, 0] * (after[:, 0] + 4 * before[:, 0]), before[:, -1] ** 2
        log_costs = np.log(costs + 1e-9)

        described = [
            *_margins(log_costs),
            log_costs / 4,
            before,
            after,
            self.capacity - ordered,
            ordered == ordered[:, :1],
        ]
        tokens = np.empty((*positions.shape, 7), np.float32)
        tokens[rows, order] = np.stack(described, axis=-1).clip(-4, 4)
        return tokens


def excess(log_costs: Floats) -> Floats:
    """Over the cheapest slot. It is below 0 for the incoming frame when discarding is cheapest."""
    return log_costs - log_costs[:, :-1].min(axis=1, keepdims=True)


def _margins(log_costs: Floats) -> tuple[Floats, Floats]:
    """The excess up close, and from afar."""
    over = excess(log_costs)
    return (10 * over).clip(-4, 4), over.clip(-4, 4)
