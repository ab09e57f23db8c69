"""The frames that a memory holds, kept in step with its selector."""

from dataclasses import dataclass, field

from svmem.errors import InputError
from svmem.frame import Frame
from svmem.models.encoder.reuse import Encoding
from svmem.models.observation import Observation
from svmem.selectors import Selector


@dataclass
class Holding:
    """Not for several threads: `Memory` locks around it."""

    selector: Selector
    slots: list[Frame] = field(default_factory=list)
    newest: Frame | None = None
    last_clock: float | None = None
    reference: Encoding | None = None
    expired: int = 0

    def check_time(self, time: float) -> None:
        if self.selector.seen and time <= (last := self.selector.last_time):
            raise InputError(f"times must increase, but {time:g} s follows {last:g} s")

    def step(self, frame: Frame, reference: Encoding | None) -> bool:
        """Whether the frame is kept. `reference` has its features, if the selector needs any."""
        slot = self.selector.step(reference.at(frame.time) if reference else Observation(frame.time))
        if slot is not None:
            frame.settle()
            self.slots[slot : slot + 1] = [frame]
        self.newest, self.last_clock, self.reference = frame, frame.clock, reference
        return slot is not None

    def expire(self, oldest: float) -> None:
        """Delete what came before that time."""
        for slot in reversed(range(len(self.slots))):
            if self.slots[slot].time < oldest:
                self.selector.vacate(slot)
                self.slots[slot] = self.slots[-1]
                self.slots.pop()
                self.expired += 1
        if self.newest and self.newest.time < oldest:
            self.newest = None
            self.expired += 1
        if self.reference and self.reference.observation.time < oldest:
            self.reference = None
            self.expired += 1
        self.selector.start_time = max(self.selector.start_time, min(oldest, self.selector.last_time))

    def seat(self, frames: list[Frame]) -> None:
        """Put saved frames in their slots. The selector forgets any that expired while it was absent."""
        by_time = {frame.time: frame for frame in frames}
        for slot, held in reversed(list(enumerate(self.selector.times))):
            if held not in by_time:
                self.selector.vacate(slot)
        self.slots = [by_time[time] for time in self.selector.times]
