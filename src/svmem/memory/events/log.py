"""The latest events, and the times in which one would have been noticed."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from svmem.memory.archive import ArchivedPicture, Moment
from svmem.memory.archive.look import Look
from svmem.memory.archive.moment import Span
from svmem.memory.events.lookout import Lookout
from svmem.models.observation import Observation
from svmem.models.senses.marks import place_of_differences

MOST_WATCHED_SPANS = 256

# Each better frame costs a JPEG.
_PLAINLY_BETTER = 1.25
_PAUSE_SECONDS, _SECONDS_OF_A_VISIT, _MOSTLY = 15.0, 60.0, 0.6


@dataclass(frozen=True)
class Event:
    start: float
    end: float
    frame: Moment
    """The one that differs most from the empty view."""
    ongoing: bool = False

    @property
    def clock(self) -> float | None:
        """When it began, in Unix time."""
        return self.frame.clock_at(self.start)


@dataclass(frozen=True)
class EventLog:
    """It never changes: a frame makes a new one."""

    events: Sequence[Event] = ()
    """Oldest first."""
    watched: Sequence[Span] = ()
    """The log is complete for these times."""
    lookout: Lookout = field(default_factory=Lookout)
    best: float = 0.0
    """By how much the ongoing event's frame differs."""
    seconds: float = 0.0
    steady_seconds: float = 0.0

    @property
    def frames(self) -> list[Moment]:
        return [event.frame for event in self.events]

    @property
    def is_of_a_steady_view(self) -> bool:
        """Of any other, the log tells little."""
        return bool(self.watched) and self.steady_seconds >= _MOSTLY * self.seconds

    def during(self, since: float, until: float) -> list[Event]:
        return [event for event in self.events if event.end >= since and event.start <= until]

    def begun_after(self, time: float) -> Sequence[Event]:
        return self.events[bisect.bisect_right(self.events, time, key=lambda event: event.start) :]

    def then(self, observation: Observation, clock: float | None, keep: Callable[[], ArchivedPicture]) -> Self:
        """`keep` is called if the frame's picture is wanted."""
        before, lookout = self.lookout, self.lookout.then(observation)
        log = self._with_time_until(lookout)
        current = self.events[-1] if before.peak else None
        if not (current or lookout.peak):
            return log
        frame = current.frame if current else None
        if frame is None or lookout.excess > _PLAINLY_BETTER * self.best:
            look = replace(Look.of(observation), visitor=place_of_differences(observation.marks, lookout.view))
            frame = Moment(observation.time, keep(), clock, look, ((observation.time, observation.time),))
            log = replace(log, best=lookout.excess)
        event = Event(lookout.came_at, max(lookout.seen_at, frame.time), frame, bool(lookout.peak))
        return replace(log, events=[*self.events[: -1 if current else None], event])

    def interrupted(self) -> Self:
        """Nothing is known of the time up to the next frame."""
        ended = [replace(event, ongoing=False) for event in self.events[-1:]]
        return replace(self, events=[*self.events[:-1], *ended], lookout=Lookout())

    def within(self, size: int, oldest: float = -math.inf) -> Self:
        """With no more events than that, and no picture from before `oldest`, not even as marks."""
        log = self.interrupted() if self.lookout.renewed_at < oldest else self
        if log.lookout.learnt_at < oldest:
            log = replace(log, lookout=log.lookout.without_the_older())
        gone = max(0, len(log.events) - size)
        while gone < len(log.events) and log.events[gone].frame.time < oldest:
            gone += 1
        if gone:
            log = log.interrupted() if gone == len(log.events) and log.lookout.peak else log
            oldest, log = max(oldest, log.events[gone - 1].end), replace(log, events=log.events[gone:])
        if log.watched and log.watched[0][0] < oldest:
            log = replace(log, watched=[(max(first, oldest), last) for first, last in log.watched if last >= oldest])
        return log

    def without(self, times: Sequence[float]) -> Self:
        """For those whose frames, of these times, are lost."""
        log = self.interrupted() if self.events and self.events[-1].frame.time in times else self
        return replace(log, events=[event for event in log.events if event.frame.time not in times])

    def _with_time_until(self, lookout: Lookout) -> Self:
        time, spans = lookout.time, self.watched
        elapsed = 0.0 if math.isnan(self.lookout.time) else time - self.lookout.time
        if lookout.is_keen:
            goes_on = spans and (self.lookout.is_keen or time - spans[-1][1] <= _PAUSE_SECONDS)
            spans = [*spans[:-1], (spans[-1][0], time)] if goes_on else [*spans, (time, time)][-MOST_WATCHED_SPANS:]
        is_steady = lookout.is_keen and not (lookout.peak and time - lookout.came_at > _SECONDS_OF_A_VISIT)
        seconds, steady_seconds = self.seconds + elapsed, self.steady_seconds + elapsed * is_steady
        return replace(self, lookout=lookout, watched=spans, seconds=seconds, steady_seconds=steady_seconds)
