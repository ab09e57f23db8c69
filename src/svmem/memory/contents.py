"""All that a memory holds, kept in step with its selector."""

import threading
from dataclasses import dataclass, replace
from typing import Self

from svmem.errors import InputError
from svmem.frame import Frame
from svmem.memory.settings import Settings
from svmem.memory.snapshot import Snapshot
from svmem.models.encoder.reuse import Encoding
from svmem.models.observation import Observation
from svmem.selectors.base import Selector, blaming
from svmem.selectors.catalog import SelectorLike, create_selector, default_selector, encoder_for, selector_name
from svmem.sources.position import Sample

# Most frames that are kept from a file are soon replaced, so the newest wait to be compressed: 16 at 1080p.
_MOST_RAW_PIXELS = 34_000_000


@dataclass(frozen=True)
class Step:
    """What one frame did to a memory."""

    sample: Sample
    observation: Observation
    kept: bool
    removed: list[Frame]
    """The kept frame that it replaced, and those that it pushed past the horizon."""


class Contents:
    """One thread may step while others read."""

    def __init__(self, selector: Selector, saved: Snapshot) -> None:
        """The selector has the snapshot's state, and forgets any frame that the snapshot no longer has."""
        self.selector, self.settings, self.position = selector, saved.settings, saved.position
        self.newest, self.encoding = saved.newest, saved.encoding
        self.changes = 0
        """It rises with everything that a save would record."""
        self._lock = threading.RLock()
        by_time = {frame.time: frame for frame in saved.frames}
        for slot, time in reversed(list(enumerate(selector.times))):
            if time not in by_time:
                selector.vacate(slot)
        self._slots = [by_time[time] for time in selector.times]

    @classmethod
    def empty(cls, wanted: Settings, selector: SelectorLike | None = None, seed: int = 0) -> Self:
        """`selector` is for a class, which settings cannot hold."""
        given = next(one for one in (selector, wanted.selector, default_selector(wanted.encoder)) if one is not None)
        created = create_selector(given, wanted.capacity, seed)
        named = {"selector": selector_name(given), "encoder": encoder_for(created, wanted.encoder)}
        return cls(created, Snapshot(Settings.model_validate(wanted.model_dump() | named)))

    @property
    def frames(self) -> list[Frame]:
        with self._lock:
            return sorted(self._slots, key=lambda frame: frame.time)

    def snapshot(self, with_state: bool = False) -> Snapshot:
        """Without what has passed the horizon."""
        with self._lock:
            self.expire()
            with blaming(self.selector):
                state = self.selector.state() if with_state else {}
            return Snapshot(self.settings, self.position, self.frames, self.newest, self.encoding, state, self.changes)

    def change(self, wanted: Settings, *names: str) -> None:
        with self._lock:
            earlier, self.settings = self.settings, self.settings.changed_by(wanted, *names)
            self.changes += vars(earlier) != vars(self.settings)

    def step(self, sample: Sample, encoding: Encoding | None) -> Step:
        """`encoding` has the frame's features, if any are needed."""
        frame = sample.frame
        observation = encoding.at(frame.time) if encoding else Observation(frame.time)
        with self._lock:
            if (last := self.position.time) is not None and frame.time <= last:
                raise InputError(f"times must increase, but {frame.time:g} s follows {last:g} s")
            if frame.clock is not None and self.settings.fade is None:
                self.change(Settings(fade=True))
            self.selector.fades = bool(self.settings.fade)
            removed = self._expire(frame.time)
            if (slot := self.selector.step(observation)) is not None:
                removed += self._slots[slot : slot + 1]
                self._slots[slot : slot + 1] = [frame]
                # One frame from a live decoder would keep the whole buffer pool of its connection alive.
                self._compress(0 if sample.is_live else _MOST_RAW_PIXELS)
            self.newest, self.position, self.encoding = frame, sample.position, encoding
            self.changes += 1
        return Step(sample, observation, slot is not None, removed)

    def expire(self) -> None:
        """Delete what has passed the horizon by now."""
        with self._lock:
            if self.position.taken and (renamed := self.position.taken.renamed()):  # or the next run would miscount
                self.position = replace(self.position, taken=renamed)
                self.changes += 1
            self._expire(self.position.now)

    def _compress(self, most_raw_pixels: int) -> None:
        for frame in reversed(self.frames):
            if (most_raw_pixels := most_raw_pixels - frame.raw_pixels) < 0:
                frame.compress()

    def _expire(self, now: float) -> list[Frame]:
        if self.settings.horizon is None or not self.selector.seen:
            return []
        oldest, expired = now - self.settings.horizon, []
        for slot, frame in reversed(list(enumerate(self._slots))):
            if frame.time < oldest:
                with blaming(self.selector):
                    self.selector.vacate(slot)
                self._slots[slot] = self._slots[-1]
                self._slots.pop()
                expired.append(frame)
                self.changes += 1
        if self.newest and self.newest.time < oldest:
            self.newest = None
            self.changes += 1
        if self.encoding and self.encoding.encoded.time < oldest:
            self.encoding = None
            self.changes += 1
        self.selector.start_time = max(self.selector.start_time, min(oldest, self.selector.last_time))
        return expired
