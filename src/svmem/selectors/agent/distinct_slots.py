"""The books of `distinct`: the compact preset's clusters, and beside them what each frame alone shows."""

import numpy as np

from svmem.models.observation import Observation
from svmem.models.senses.marks import WORDS, Marks, claimed, missing
from svmem.selectors import fading
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.slots import Rows
from svmem.selectors.agent.spares import backgrounds, first_to_go, repeats, second_looks
from svmem.selectors.agent.visit_slots import NEITHER, SLIGHT_CHANGE, VisitSlots
from svmem.selectors.clusters import Floats
from svmem.selectors.coverage import costs_of_gaps, gaps_around

STOOD_SECONDS = 2.0

_UNSTEADY, _STEADY = 0.7, 0.9
# docs/agent.md says how these were chosen. Shipped weights depend on them.
_COST_OF_1000_MARKS, _TEXT_PREMIUM, _PASSING_SHARE, _FADING_POWER = 0.1, 0.2, 0.3, 0.2
# What the senses saw change, in too few cells to leave a mark.
_MARKS_OF_A_CHANGE = 0.5


class DistinctSlots(VisitSlots):
    columns = (*VisitSlots.columns, "marks", "missing", "claimed", "blank", "change", "held", "steadiness")

    def __init__(self, config: AgentConfig, capacity: int) -> None:
        super().__init__(config, capacity)
        self.marks = np.zeros((*self.times.shape, 2, WORDS), np.uint64)
        self.missing = np.zeros((*self.times.shape, capacity + 1), np.uint16)
        """How many of frame i's marks frame j lacks."""
        self.blank = np.zeros(self.times.shape, bool)
        self.claimed, self.change, self.held, self.steadiness = np.zeros((4, *self.times.shape))

    def seat(self, observation: Observation) -> int:
        column = super().seat(observation)
        self.seat_marks(column, observation.marks)
        self.blank[:, column], self.change[:, column] = observation.blank, observation.change
        self.held[:, column], self.steadiness[:, column] = observation.held, observation.steadiness
        if not observation.change:  # the picture's first frame could not know that it would stand
            same = (self.features @ observation.layout > 1 - 1e-6) & (self.missing[:, column] == 0)
            for array in (self.held, self.steadiness, self.views):
                np.maximum(array, array[:, column, None], out=array, where=same)
        return column

    def seat_marks(self, column: int, marks: Marks) -> None:
        self.marks[:, column], self.claimed[:, column] = marks, claimed(marks)
        self.missing[:, column], self.missing[:, :, column] = missing(marks, self.marks), missing(self.marks, marks)

    def drop(self, dropped: Rows) -> None:
        rows = np.flatnonzero(dropped != self.capacity)
        self.missing[rows, :, dropped[rows]] = self.missing[rows, :, self.capacity]
        super().drop(dropped)

    def vacate(self, slot: int) -> None:
        self.missing[:, :, slot] = self.missing[:, :, self.filled - 1]
        super().vacate(slot)

    def weigh(self) -> None:
        super().weigh()
        others = ~np.eye(self.capacity + 1, dtype=bool)
        self._apart = 2 - 2 * (self.features @ self.features.swapaxes(1, 2)).astype(np.float64)
        self._own_marks = self.missing.min(axis=2, where=others, initial=np.iinfo(np.uint16).max).astype(np.float64)
        is_passing = self.held < STOOD_SECONDS
        self._is_visiting = is_passing & (self.steadiness > _UNSTEADY) & (self.visits != NEITHER)
        self._spare = first_to_go(
            lambda: self.blank,
            lambda: repeats(self.missing, self.claimed, self._apart, self.steadiness > _STEADY),
            lambda: backgrounds(self.marks, self.missing, self.claimed),
            lambda: second_looks(self.visits, self._is_visiting) | second_looks(self.views, self.views != NEITHER),
        )

        detail = np.sqrt((self._own_marks + _MARKS_OF_A_CHANGE * (self.change > SLIGHT_CHANGE)) / 1000)
        detail *= _COST_OF_1000_MARKS * np.exp(_TEXT_PREMIUM * self.qualities[..., 1])
        # When the camera moves, every mark is new and none means anything.
        detail *= ((self.steadiness - _UNSTEADY) / (_STEADY - _UNSTEADY)).clip(0, 1)
        detail *= np.where(is_passing, _PASSING_SHARE, 1)
        if self.fades:
            detail *= fading.weight(self.now - self.times) ** _FADING_POWER
        self._log_cost = np.log(np.exp(self.merges.log_cost) + detail)

    @property
    def log_cost(self) -> Floats:
        return self._log_cost

    def forced(self) -> Rows:
        has_spare = self._spare.any(axis=1)
        return np.where(has_spare, self.cheapest(), -1) if has_spare.any() else super().forced()

    def cheapest(self) -> Rows:
        """Among the spare frames, if there are any. Where costs tie, as on a still view, frames are spaced evenly."""
        costs = np.where(self._spare | ~self._spare.any(axis=1, keepdims=True), self.log_cost, np.inf)
        tied = costs <= costs.min(axis=1, keepdims=True) + 1e-9
        if tied.sum() == len(tied):
            return tied.argmax(axis=1)
        rows, order = np.arange(len(tied))[:, None], self.times.argsort(axis=1)
        gaps = np.where(tied[rows, order], costs_of_gaps(*gaps_around(self.positions[rows, order])), np.inf)
        return order[rows[:, 0], -1 - gaps[:, ::-1].argmin(axis=1)]
