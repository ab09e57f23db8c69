"""Following a live source through outages, on a timeline that keeps counting."""

import gc
import math
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from svmem.errors import VideoError, VideoWarning
from svmem.frame import Frame
from svmem.sources.feed import Pacing
from svmem.sources.playlist import Sample
from svmem.sources.sampling import Sampling
from svmem.sources.source import Source

# A frame may come this much later than its own stamps say, as HLS comes a segment at a time.
_LONGEST_DELAY_SECONDS = 15.0


@dataclass
class Health:
    """How watching is going. The counts cover this process only."""

    problem: str | None = None
    """Why there is no picture right now."""
    dropped: int = 0
    outages: int = 0
    lag: float = 0.0
    """Seconds from the last live frame's arrival to the decision on it."""

    def drop(self, samples: int) -> None:
        self.dropped += samples

    def report(self, problem: str) -> None:
        self.outages += self.problem is None
        if problem != self.problem:
            warnings.warn(problem, VideoWarning, stacklevel=1)
        self.problem = problem


class _Spent(Exception):
    """A connection that is to be renewed, which is no outage."""


def retry_delays() -> Iterator[float]:
    yield from (0.5, 1, 2, 4, 8)
    while True:
        yield 15


def follow(
    source: Source,
    fps: float,
    *,
    after: tuple[float, float | None] | None,
    until: float,
    stop: threading.Event,
    health: Health,
) -> Iterator[Sample]:
    """`after` is the stream time and the clock time of the last frame seen.

    A source that fails before its first frame is an error. Later on it is tried again without end.
    """
    sampling, delays, connected_once = Sampling(fps), retry_delays(), False
    while not stop.is_set():
        try:
            for frame in _connection(source, sampling, after, health):
                if frame.time >= until or stop.is_set():
                    return
                after, health.problem = (frame.time, frame.clock), None
                delays, connected_once = retry_delays(), True
                yield Sample(frame)
            return
        except _Spent:
            gc.collect()
            continue
        except VideoError as error:
            if not (connected_once and source.address.is_remote):
                raise
            problem = str(error)
        if after and time_now(after) >= until:
            return
        if health.problem is None:  # PyAV's decoder sits in a reference cycle, and would hold its buffers for hours
            gc.collect()
        health.report(f"{problem}; reconnecting")
        stop.wait(next(delays))


def time_now(after: tuple[float, float | None]) -> float:
    """The stream time now. What passed since the last live frame counts, even across a restart."""
    last_time, last_clock = after
    return last_time + (0 if last_clock is None else max(0, time.time() - last_clock))


def _connection(
    source: Source, sampling: Sampling, after: tuple[float, float | None] | None, health: Health
) -> Iterator[Frame]:
    def skipped(seconds: float) -> None:
        health.drop(math.ceil(seconds * sampling.fps))

    def waited(seconds: float) -> None:
        """A pipe cannot be opened again, so all that can be done is to say so."""
        if seconds >= source.timeout and not (source.address.is_remote or source.realtime):
            health.report(f"{source.name} timed out: it sent no picture for {source.timeout:g} s; still waiting")

    def start_after(last: tuple[float, float | None], ago: float) -> float:
        first_interval = max(sampling.interval(float(last[0])) + 1, round((time_now(last) - ago) * sampling.fps))
        return float(first_interval / sampling.rate)

    pacing = Pacing(source.realtime, skipped, waited)
    with closing(source.open()) as feed, closing(feed.samples(sampling, pacing)) as samples:
        # Frames have waited since the source was opened, while the encoder loaded.
        backlog = 0.0 if feed.first_arrival is None else time.monotonic() - feed.first_arrival
        start = clock_offset = None
        for local_time, picture in samples:
            seconds, now = float(local_time), time.time()
            if start is None or clock_offset is None:
                start, clock_offset = start_after(after, backlog) if after else 0.0, now - backlog
            # The camera's stamps space the frames; our clock keeps them from drifting over weeks.
            clock_offset = min(clock_offset, now - seconds)
            if (lost := now - seconds - clock_offset) > _LONGEST_DELAY_SECONDS + backlog:
                start, clock_offset = start + round(lost * sampling.fps) / sampling.fps, now - seconds
            yield Frame(start + seconds, picture, clock=clock_offset + seconds)
        if feed.is_spent:
            raise _Spent
        if source.address.is_remote and not (source.realtime or feed.is_complete):
            raise VideoError(f"{source.name} ended the stream")
