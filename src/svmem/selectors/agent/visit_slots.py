"""What goes on before a fixed camera: a view that stands, or drifts with the light, and visits that pass through it."""

import numpy as np

from svmem.models.observation import Observation
from svmem.models.senses.marks import WORDS, Marks, missing
from svmem.selectors.agent.compact_slots import CompactSlots
from svmem.selectors.agent.config import AgentConfig

NEITHER = -1.0
SLIGHT_CHANGE = 0.003

# A visit begins when a view at rest changes. What goes on for longer is the scene itself.
_FRAMES_OF_REST, _FRAMES_OF_A_VISIT = 3, 15
_MARKS_OF_DRIFT = 5


class VisitSlots(CompactSlots):
    """Views and visits are named by the times at which they began."""

    columns = (*CompactSlots.columns, "views", "visits")
    shared = (*CompactSlots.shared, "view", "visit", "frames_at_rest", "frames_of_visit", "rested", "rested_at")

    rested: Marks
    rested_at: float

    def __init__(self, config: AgentConfig, capacity: int) -> None:
        super().__init__(config, capacity)
        self.views, self.visits = np.full((2, *self.times.shape), NEITHER)
        self.view = self.visit = NEITHER
        self.frames_at_rest, self.frames_of_visit = _FRAMES_OF_REST, 0
        self._forget_the_view()

    def seat(self, observation: Observation) -> int:
        column, changed = super().seat(observation), observation.change > SLIGHT_CHANGE
        if self.rested_at < self.start_time:
            self._forget_the_view()
        if changed and self._is_as_it_rested(observation.marks):
            self.frames_at_rest = _FRAMES_OF_REST
        elif changed:
            if self.frames_at_rest >= _FRAMES_OF_REST:
                self.visit, self.frames_of_visit = observation.time, 0
            self.frames_at_rest = 0
        else:
            self.frames_at_rest += 1
            if self.frames_at_rest == _FRAMES_OF_REST and not self._is_as_it_rested(observation.marks):
                self.view = observation.time
        self.frames_of_visit += 1

        if at_rest := self.frames_at_rest >= _FRAMES_OF_REST:
            self.rested, self.rested_at = observation.marks, observation.time
        self.views[:, column] = self.view if at_rest else NEITHER
        self.visits[:, column] = NEITHER if at_rest or self.frames_of_visit > _FRAMES_OF_A_VISIT else self.visit
        return column

    def vacate(self, slot: int) -> None:
        if self.times[0, slot] >= self.rested_at or self.filled == 1:
            self._forget_the_view()
        super().vacate(slot)

    def _is_as_it_rested(self, marks: Marks) -> bool:
        drift = max(float(missing(marks, self.rested)), float(missing(self.rested, marks)))
        return self.rested_at != NEITHER and drift <= _MARKS_OF_DRIFT

    def _forget_the_view(self) -> None:
        """Marks are a picture of sorts, so they go at the horizon."""
        self.rested = np.zeros((2, WORDS), np.uint64)
        self.rested_at = NEITHER
