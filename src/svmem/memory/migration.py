"""Memories of the agent that had no senses. Its clusters carry over, and the rest is read from the kept pictures."""

import numpy as np

from svmem.frame import thumbnail
from svmem.memory.snapshot import Snapshot
from svmem.models.senses.marks import is_blank, marks_of
from svmem.models.senses.outline import outline_of
from svmem.models.senses.sight import Sight
from svmem.selectors.agent.distinct_slots import STOOD_SECONDS
from svmem.selectors.agent.sensing_slots import SensingSlots
from svmem.selectors.agent.slot_selector import SlotSelector
from svmem.selectors.base import Selector, State

# It noted how like the frame before it each frame was, which stands in for steadiness and holding.
_STEADY_LIKENESS, _STANDING_LIKENESS = 0.93, 0.995


def state_for(selector: Selector, saved: Snapshot) -> State:
    """The saved state, in the form that this selector has today."""
    slots = selector.slots if isinstance(selector, SlotSelector) else None
    if not isinstance(slots, SensingSlots) or "slots.marks" in saved.state:
        return saved.state
    columns = {time: column for column, time in enumerate(saved.state["times"].tolist())}
    for frame in saved.frames:
        column, outline = columns[frame.time], outline_of(thumbnail(frame.picture))
        likeness = saved.state["slots.qualities"][0, column, 2]
        slots.seat_marks(column, marks_of(outline))
        slots.steadiness[:, column] = likeness > _STEADY_LIKENESS
        slots.held[:, column] = np.where(likeness > _STANDING_LIKENESS, STOOD_SECONDS, 0)
        slots.blank[:, column] = is_blank(outline, Sight.first(outline).restless)
        slots.before[:, column], slots.after[:, column], slots.adds[:, column] = likeness, likeness, 0.5
        slots.ages[:, column] = (saved.state["last_time"] - frame.time) * saved.settings.fps
    slots.recent[:] = saved.state["slots.previous"]
    return selector.state() | saved.state
