"""Sources played back to back on one timeline, which keeps counting through outages."""

import gc
import itertools
import math
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

from svmem.common.instant import Instant, steady_seconds
from svmem.errors import InputError, VideoError
from svmem.frame import Frame
from svmem.sources.bookmarks import Reading
from svmem.sources.feed import Feed, Pacing
from svmem.sources.health import Health
from svmem.sources.playing import Playing, Stretch
from svmem.sources.position import Position, Sample
from svmem.sources.sampling import Sampling
from svmem.sources.soundtrack import Soundtrack
from svmem.sources.source import Source

# A frame may come this much later than its own stamps say, as HLS comes a segment at a time.
_LONGEST_DELAY_SECONDS = 15.0


_Timed = Generator[tuple[Fraction, Frame, Instant | None]]
"""Frames on the memory's timeline, each behind its time in the source."""

OnOpen = Callable[[Source, Feed, Playing], Soundtrack | None]


class _Spent(Exception):
    """A connection that is to be renewed, which is no outage."""


class Player:
    """With `resume`, a source that has a bookmark goes on from it. It ends before the time `until`.

    `start` is the clock time of the first source's first frame. The others follow it without a gap.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        position: Position,
        fps: float,
        *,
        until: float,
        resume: bool,
        health: Health,
        on_open: OnOpen,
        start: float | None = None,
    ) -> None:
        self.may_be_live = any(source.is_live or source.waits for source in sources)
        if self.may_be_live and len(sources) > 1:
            raise InputError("a live source is watched on its own; `svmem serve` holds several")
        self._sources, self._position, self._until, self._health = sources, position, until, health
        self._sampling, self._on_open = Sampling(fps), on_open
        self._readings = [Reading(source, fps) for source in sources]
        self._unclaimed = dict(enumerate(position.bookmarks)) if resume else {}
        for reading in self._readings:
            reading.claim(self._unclaimed)
        if start is not None and self.may_be_live:
            raise InputError("--start is for recordings; a live source has its clock time already")
        if start is not None:
            self._readings[0].start_at(start)
        self._following_start = start
        self._stopped, self._has_reached_until = threading.Event(), False

    def stop(self) -> None:
        """From any thread."""
        self._stopped.set()

    def samples(self) -> Generator[Sample]:
        for source, reading in zip(self._sources, self._readings, strict=True):
            with closing(self._through_outages(source, reading)) as samples:
                for sample in samples:
                    if self._stopped.is_set():
                        return
                    self._position = sample.position
                    yield sample
            if self._has_reached_until or self._stopped.is_set():
                return

    def _through_outages(self, source: Source, reading: Reading) -> Generator[Sample]:
        """A source that fails before its first frame is an error, unless it waits. A camera is then tried for ever."""
        delays, is_worth_retrying = _retry_delays(), source.waits
        while not self._stopped.is_set():
            try:
                with closing(self._connection(source, reading)) as samples:
                    for sample in samples:
                        delays, is_worth_retrying, self._health.problem = _retry_delays(), source.is_live, None
                        yield sample
                self._health.problem = None
                return
            except _Spent:
                problem = None
            except VideoError as error:
                if not (is_worth_retrying and source.address.is_remote):
                    raise
                problem = str(error)
            if self._position.time is not None and self._position.now >= self._until:
                return
            if self._health.problem is None:  # PyAV's decoder sits in a cycle, and would hold its buffers for hours
                gc.collect()
            if problem:
                self._health.report(f"{problem}; reconnecting")
                self._stopped.wait(next(delays))

    def _connection(self, source: Source, reading: Reading) -> Generator[Sample]:
        with source.opened() as feed:
            reading.begin(feed, self._unclaimed)
            self._health.stated_seconds = 0 if feed.is_live else feed.stated_seconds
            sampling = replace(self._sampling, first_interval=reading.watched)
            if reading.start is None and not (reading.watched or source.is_live):
                reading.start = self._following_start
            place = reading.place_among(self._position.bookmarks)
            playing = Playing(place, reading.stretches, float(sampling.start), reading.start)
            # A recording begins on the interval that follows the last sample.
            start = (self._next_interval() - sampling.first_interval) / sampling.rate
            playing.until = self._until - float(start)
            timed = (
                self._live(source, feed, sampling) if source.is_live else self._recorded(feed, sampling, reading, start)
            )
            soundtrack = self._on_open(source, feed, playing)
            try:
                with closing(timed):
                    yield from self._samples_of(timed, playing, reading)
                playing.has_ended = True
            except VideoError:
                playing.has_ended = True
                raise
            finally:
                if soundtrack:
                    soundtrack.end()
        if self._has_reached_until:
            return
        if feed.is_spent:
            raise _Spent
        if source.is_live and source.address.is_remote and not (source.realtime or feed.is_complete):
            raise VideoError(f"{source.name} ended the stream")

    def _samples_of(self, timed: _Timed, playing: Playing, reading: Reading) -> Iterator[Sample]:
        for local_time, frame, taken in timed:
            interval, offset = self._sampling.interval(local_time), frame.time - float(local_time)
            playing.until, self._has_reached_until = self._until - offset, frame.time >= self._until
            if self._has_reached_until:
                return
            end, clock = float((interval + 1) / self._sampling.rate), frame.clock and frame.clock - float(local_time)
            playing.play(Stretch(playing.played, round(offset, 6)), end, clock)
            bookmarks = reading.marked(self._position.bookmarks, interval, playing.stretches)
            yield Sample(frame, Position(frame.time, taken, bookmarks), playing, end)

    def _recorded(self, feed: Feed, sampling: Sampling, reading: Reading, start: Fraction) -> _Timed:
        interval = reading.watched - 1
        with closing(feed.samples(sampling)) as samples:
            for local_time, picture in samples:
                clock = None if reading.start is None else reading.start + float(local_time)
                interval = sampling.interval(local_time)
                yield local_time, Frame(float(start + local_time), picture, clock), None
        self._following_start = None if reading.start is None else reading.start + (interval + 1) / sampling.fps

    def _live(self, source: Source, feed: Feed, sampling: Sampling) -> _Timed:
        with closing(feed.samples(sampling, self._pacing(source))) as samples:
            # Frames have waited since the source was opened, while the encoder loaded.
            backlog = 0.0 if feed.first_arrival is None else time.monotonic() - feed.first_arrival
            start = offset = None
            for local_time, picture in samples:
                seconds, now = float(local_time - sampling.start), steady_seconds()
                if start is None or offset is None:
                    start, offset = self._live_start(backlog), now - backlog
                # The camera's stamps space the frames; our clock keeps them from drifting over weeks.
                offset = min(offset, now - seconds)
                if (lost := now - seconds - offset) > _LONGEST_DELAY_SECONDS + backlog:
                    start, offset = start + round(lost * sampling.fps) / sampling.fps, now - seconds
                taken = Instant.ago(steady_seconds() - (offset + seconds))
                yield local_time, Frame(start + seconds, picture, taken.clock), taken

    def _next_interval(self) -> int:
        return 0 if self._position.time is None else self._sampling.interval(float(self._position.time)) + 1

    def _live_start(self, ago: float) -> float:
        first_interval = max(self._next_interval(), round((self._position.now - ago) * self._sampling.fps))
        return float(first_interval / self._sampling.rate)

    def _pacing(self, source: Source) -> Pacing:
        def skipped(seconds: float) -> None:
            self._health.drop(math.ceil(seconds * self._sampling.fps))

        def waited(seconds: float) -> None:
            """A pipe cannot be opened again, so all that can be done is to say so."""
            if seconds >= source.timeout and not (source.address.is_remote or source.realtime):
                quiet = f"it sent no picture for {source.timeout:g} s"
                self._health.report(f"{source.name} timed out: {quiet}; still waiting")

        return Pacing(source.realtime, skipped, waited)


def _retry_delays() -> Iterator[float]:
    return itertools.chain((0.5, 1, 2, 4, 8), itertools.repeat(15))
