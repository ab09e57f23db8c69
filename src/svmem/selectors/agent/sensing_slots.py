"""The sensing preset's tokens: its teacher's costs, and much that the teacher does not look at."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.agent.compact_slots import cost_entries
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.distinct_slots import DistinctSlots
from svmem.selectors.agent.visit_slots import SLIGHT_CHANGE

# Shipped weights depend on these, and on the order and the scale of each token's entries.
_ONLY_ADDS = 0.7
_FEW_AND_MANY = np.array([4, 16])
# Streams of weeks must look like the longest that it was trained on.
_MOST_FRAMES, _MOST_SECONDS, _MOST_BUILDS = 3000, 300, 8


class SensingSlots(DistinctSlots):
    columns = (*DistinctSlots.columns, "adds", "builds", "before", "after", "ages")
    shared = (*DistinctSlots.shared, "build", "recent")

    def __init__(self, config: AgentConfig, capacity: int) -> None:
        super().__init__(config, capacity)
        self.adds, self.builds = np.zeros((2, *self.times.shape))
        """The second is how many additions in a row led to each frame."""
        self.before, self.after = np.zeros((2, *self.times.shape, 2))
        """Likeness to a few of the frames on that side of it, and to many."""
        self.ages = np.zeros(self.times.shape)
        """In frames."""
        self.build, self.recent = 0, np.zeros((2, config.feature_width))

    @staticmethod
    def token_widths(config: AgentConfig) -> tuple[int, int]:
        return 37, 7

    def seat(self, observation: Observation) -> int:
        column, layout = super().seat(observation), observation.layout
        if observation.change > SLIGHT_CHANGE:
            self.build = self.build + 1 if observation.adds > _ONLY_ADDS else 0
        self.adds[:, column], self.builds[:, column] = observation.adds, self.build

        self.ages += 1
        ages, likeness = self.ages[..., None], (self.features @ layout)[..., None]
        self.after += (ages <= _FEW_AND_MANY) * (likeness - self.after) / (ages + 1)
        # The past stands in until the future comes.
        self.before[:, column] = self.after[:, column] = self.recent @ layout if self.seen > 1 else 1
        self.ages[:, column] = 0
        self.recent += (layout - self.recent) / np.minimum(self.seen, _FEW_AND_MANY * 0.6)[:, None]
        return column

    def _semantic_entries(self) -> list[NDArray[Any]]:
        return [*super()._semantic_entries(), *cost_entries(self.log_cost), *self._senses(), *self._company()]

    def _senses(self) -> list[NDArray[Any]]:
        return [
            np.log1p(self._own_marks) / 3 - 2,
            self._own_marks / (self.claimed + 10),
            np.log1p(self.claimed) / 2 - 3.5,
            2 * self.steadiness - 1,
            np.log1p(self.held.clip(max=_MOST_SECONDS)) / 3,
            self._is_visiting,
            np.sqrt(self.change),
            2 * self.adds - 1,
            np.log1p(self.builds.clip(max=_MOST_BUILDS)),
        ]

    def _company(self) -> list[NDArray[Any]]:
        """How each frame stands to its neighbours in the stream, and to the others that are kept."""
        itself = np.eye(self.capacity + 1)
        nearest, likest = np.sort(self._apart, axis=2), (self._apart + 4 * itself).argmin(axis=2)[..., None]
        frames_apart = np.abs(self.ages[..., None] - self.ages[:, None]) + _MOST_FRAMES * itself
        counts = [
            *((np.exp(sharply * (self._fits - 1)) * self.masses[:, None]).sum(axis=2) for sharply in (10, 4)),
            frames_apart.min(axis=2),
            np.take_along_axis(frames_apart, likest, axis=2)[..., 0],
            self.ages,
            self.masses,
        ]
        return [
            *np.log1p(np.clip(counts, 0, _MOST_FRAMES)) / 2 - 2,
            *np.moveaxis(4 * np.concatenate([self.before, self.after], axis=2) - 3, -1, 0),
            nearest[..., 1],
            nearest[..., min(2, self.capacity)],
            nearest.mean(axis=2),
            np.log(np.take_along_axis(self._shares, self.merges.partner, axis=1) + 0.01) / 2,
        ]
