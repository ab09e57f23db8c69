"""All that a memory holds, kept in step with its selector."""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Self

from svmem.errors import InputError, LostPicture, SpeechWarning, StoreError, StoreWarning
from svmem.frame import Frame
from svmem.limits import MAX_PASSAGES
from svmem.memory.archive import Archive, ArchivedPicture, ArchiveState, Moment
from svmem.memory.archive.spool import Spool
from svmem.memory.events import EventLog
from svmem.memory.settings import Settings
from svmem.memory.snapshot import Snapshot
from svmem.memory.transcript import Transcript
from svmem.models.encoder.reuse import Encoding
from svmem.models.matching.description import Description
from svmem.models.observation import Observation
from svmem.selectors.agent.visit_slots import SLIGHT_CHANGE
from svmem.selectors.base import Selector, blaming
from svmem.selectors.catalog import SelectorLike, create_selector, default_selector, encoder_for, selector_name
from svmem.sound import Passage
from svmem.sources.position import Sample

# Most frames that are kept from a file are soon replaced, so the newest wait to be compressed: 16 at 1080p.
_MOST_RAW_PIXELS = 34_000_000
_OUTAGE_SECONDS = 30.0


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
        self.newest, self.encoding, self.transcript = saved.newest, saved.encoding, saved.transcript
        self.log = saved.log
        self.changes = 0
        """It rises with everything that a save would record."""
        self.news = 0
        """It rises with what a reader of the folder should not have to wait for: all but more of a quiet view."""
        self.describing = threading.Lock()
        self._lock, self._is_spool_failing, self._has_forgotten_speech = threading.RLock(), False, False
        self._archive = Archive(self.settings.archive, saved.archive, bool(self.settings.fade))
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

    @property
    def moments(self) -> Sequence[Moment]:
        with self._lock:
            return self._archive.state().moments

    @property
    def archived(self) -> int:
        return len(self._archive)

    def frame_at(self, time: float) -> Frame | None:
        """Kept, archived, or an event's."""
        if frame := next((frame for frame in self.frames if frame.time == time), None):
            return frame
        return next((self.fetch(one) for one in (*self.moments, *self.log.frames) if one.time == time), None)

    def snapshot(self, with_state: bool = False) -> Snapshot:
        """Without what has passed the horizon."""
        with self._lock:
            self.expire()
            with blaming(self.selector):
                state = self.selector.state() if with_state else {}
            held = self.frames, self.newest, self.encoding, state, self.changes
            return Snapshot(self.settings, self.position, *held, self._archive.state(), self.transcript, self.log)

    def change(self, wanted: Settings, *names: str) -> None:
        with self._lock:
            earlier, self.settings = self.settings, self.settings.changed_by(wanted, *names)
            if vars(earlier) != vars(self.settings):
                self._note_change()
            if earlier.archive != self.settings.archive:
                held = self._archive.state()
                if not earlier.archive:  # the K frames are all there is of the time so far
                    held = ArchiveState(list(map(Moment.around, self.frames)), [0.0] * len(self.frames))
                self._archive = Archive(self.settings.archive, held, bool(self.settings.fade))
                self.log = self.log.within(self.settings.archive) if self.settings.archive else EventLog()

    def fetch(self, moment: Moment) -> Moment | None:
        """With its picture at hand, whatever becomes of the memory. None if that is lost, and it is then forgotten."""
        try:
            return moment.fetched()
        except LostPicture as error:
            with self._lock:
                events, self.log = len(self.log.events), self.log.without([moment.time])
                if self._archive.forget(moment.time) or len(self.log.events) < events:
                    self._note_change()
                    warnings.warn(f"{error}; going on with the rest of the archive", StoreWarning, stacklevel=1)
            return None

    def describe(self, moment: Moment, description: Description) -> None:
        with self._lock:
            moment.picture.description = description
            self._note_change()

    def hear(self, passages: Sequence[Passage], place: int | None, heard: float) -> None:
        """With these, the source whose bookmark has that place is done up to its second `heard`."""
        with self._lock:
            length, self.transcript = self.transcript.length, self.transcript.with_more(passages)
            if self.transcript.length < length + len(passages) and not self._has_forgotten_speech:
                message = f"the transcript is full at {MAX_PASSAGES:,} passages, so the oldest are deleted"
                warnings.warn(message, SpeechWarning, stacklevel=1)
                self._has_forgotten_speech = True
            if place is not None:
                self.transcript = replace(self.transcript, heard={**self.transcript.heard, place: heard})
            if passages or place is not None:
                self._note_change(is_news=bool(passages))
            self._expire(self.position.now)

    def note_indexing(self) -> None:
        with self._lock:
            self._note_change()

    def step(self, sample: Sample, encoding: Encoding | None) -> Step:
        """`encoding` has the frame's features, if any are needed."""
        frame = sample.frame
        observation = encoding.at(frame.time) if encoding else Observation(frame.time)
        with self._lock:
            if (last := self.position.time) is not None and frame.time <= last:
                raise InputError(f"times must increase, but {frame.time:g} s follows {last:g} s")
            if sample.is_live and frame.clock is not None and self.settings.fade is None:
                self.change(Settings(fade=True))
            self.selector.fades = self._archive.fades = bool(self.settings.fade)
            removed = self._expire(frame.time)
            told = observation if self.selector.needs_features else Observation(frame.time)
            if (slot := self.selector.step(told)) is not None:
                removed += self._slots[slot : slot + 1]
                self._slots[slot : slot + 1] = [frame]
                # One frame from a live decoder would keep the whole buffer pool of its connection alive.
                self._compress(0 if sample.is_live else _MOST_RAW_PIXELS)
            self.newest, self.position, self.encoding = frame, sample.position, encoding
            self._note_change(is_news=observation.change > SLIGHT_CHANGE)
            if sample.is_live and frame.time - (last or 0) > _OUTAGE_SECONDS + 1 / self.settings.fps:
                self._interrupt()
            if encoding:  # with an observation of its own, as a selector is free to change one
                self._offer_to_archive(frame, encoding.at(frame.time))
        return Step(sample, observation, slot is not None, removed)

    def expire(self) -> None:
        """Delete what has passed the horizon by now."""
        with self._lock:
            if self.position.taken and (renamed := self.position.taken.renamed()):  # or the next run would miscount
                self.position = replace(self.position, taken=renamed)
                self._note_change()
            self._expire(self.position.now)

    def erase_all_but_the_frames(self) -> None:
        self.transcript = Transcript()
        self.change(Settings(archive=0))
        self._spool.tidy()

    @cached_property
    def _spool(self) -> Spool:
        return Spool()

    def _offer_to_archive(self, frame: Frame, observation: Observation) -> None:
        keep = cache(partial(self._keep, frame))
        try:
            if self._archive.step(observation, frame.clock, keep):
                self._note_change()
            if self.settings.archive:
                self._update_log(self.log.then(observation, frame.clock, keep).within(self.settings.archive))
        except StoreError as error:  # a full disk may clear, and the K frames need none
            self._interrupt()
            if not self._is_spool_failing:
                warnings.warn(f"{error}; still watching", StoreWarning, stacklevel=1)
            self._is_spool_failing = True

    def _interrupt(self) -> None:
        self._archive.interrupt()
        self._update_log(self.log.interrupted())

    def _update_log(self, log: EventLog) -> None:
        if log.events is not self.log.events:
            self._note_change()
        self.log = log

    def _keep(self, frame: Frame) -> ArchivedPicture:
        picture, self._is_spool_failing = self._spool.keep(frame), False
        return picture

    def _note_change(self, is_news: bool = True) -> None:
        self.changes, self.news = self.changes + 1, self.news + is_news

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
                self._note_change()
        if self._archive.expire(oldest):
            self._note_change()
        self._update_log(self.log.within(self.settings.archive, oldest))
        self._spool.tidy()
        if self.transcript.start < oldest:
            self.transcript = self.transcript.since(oldest)
            self._note_change()
        if self.newest and self.newest.time < oldest:
            self.newest = None
            self._note_change()
        if self.encoding and self.encoding.encoded.time < oldest:
            self.encoding = None
            self._note_change()
        self.selector.start_time = max(self.selector.start_time, min(oldest, self.selector.last_time))
        return expired
