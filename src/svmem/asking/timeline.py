"""A memory's two ways to tell the time: seconds from its start and, if it has them, clock times."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from numbers import Real
from typing import NamedTuple, Self

from svmem.common.timecode import UNIX_TIMES, format_clock, format_time, parse_clock, parse_time, time_of_day
from svmem.errors import InputError
from svmem.memory.snapshot import Snapshot

When = float | str | datetime
"""Seconds from the start, a clock time, or either as people type it."""


class Period(NamedTuple):
    """In seconds from the start, with both its ends."""

    since: float = -math.inf
    until: float = math.inf

    def __and__(self, other: Period) -> Period:
        return Period(max(self.since, other.since), min(self.until, other.until))

    def holds(self, moment: float) -> bool:
        return self.since <= moment <= self.until


ALWAYS = Period()


def check_time(given: When) -> None:
    """That it is written as a time, before there is a memory to hold it against."""
    Timeline(0, ((0, datetime.now().timestamp()),)).period(given, None)


@dataclass(frozen=True)
class Timeline:
    now: float
    anchors: tuple[tuple[float, float], ...] = ()
    """The times and clock times of the frames that have both. Between recordings the clock leaps."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        frames, position = [*snapshot.pictured, *snapshot.archived], snapshot.position
        return cls(position.now, tuple(sorted({(one.time, one.clock) for one in frames if one.clock is not None})))

    @property
    def start(self) -> float:
        """A program may count in Unix time."""
        return self.anchors[0][0] if self.anchors and self.now >= UNIX_TIMES else 0

    def clock_at(self, moment: float) -> float | None:
        if not self.anchors:
            return None
        then, clock = self.anchors[max(0, bisect.bisect_right(self.anchors, (moment, math.inf)) - 1)]
        return max(0, clock + moment - then)

    def time_at(self, clock: float) -> float:
        """It may lie outside the stream. A clock time between two recordings is just before the second."""
        index = next((index for index in reversed(range(len(self.anchors))) if self.anchors[index][1] <= clock), 0)
        moment = self.anchors[index][0] + clock - self.anchors[index][1]
        following = self.anchors[index + 1][0] if index + 1 < len(self.anchors) else math.inf
        return min(moment, math.nextafter(following, 0))

    def label(self, moment: float) -> str:
        clock = self.clock_at(moment)
        return format_time(moment, 0) if clock is None else format_clock(clock)

    @property
    def present(self) -> datetime:
        return datetime.fromtimestamp(self.clock_at(self.now) or 0)

    def occurrences(self, of_day: time) -> Iterator[float]:
        """As clock times: today's and yesterday's."""
        return ((datetime.combine(self.present, of_day) - timedelta(days=ago)).timestamp() for ago in (0, 1))

    def has_clock(self, clock: float, slack: float = 60) -> bool:
        return (self.clock_at(self.start) or 0) - slack <= clock <= self.present.timestamp() + slack

    def period(self, since: When | None, until: When | None) -> Period:
        last = math.inf if until is None else self._seconds(until, math.inf)
        period = Period(-math.inf if since is None else self._seconds(since, last), last)
        if period.since > period.until:
            raise InputError(f"the time range is empty: it begins at {since} and ends at {until}")
        return period

    def _seconds(self, given: When, latest: float) -> float:
        """`14:05` is a clock time if the memory saw that, or is not so long; otherwise minutes and seconds."""
        if isinstance(given, Real) and not math.isnan(given):
            return float(given)
        if not isinstance(given, str | datetime):
            raise InputError(f"a time is a number of seconds, a text or a datetime, not {given!r}")
        of_day = time_of_day(given) if isinstance(given, str) else None
        is_clock = isinstance(given, datetime) or "-" in given[1:] or (of_day is not None and "m" in given.lower())
        if is_clock and not self.anchors:
            raise InputError(f"{given} is a clock time, and this memory has none; give a recording one with --start")
        if of_day is not None and self.anchors:
            clocks = [clock for clock in self.occurrences(of_day) if self.has_clock(clock)]
            if clocks or is_clock or parse_time(str(given)) > self.now - self.start:
                times = list(map(self.time_at, clocks or self._nearest_first(of_day)))
                return next((moment for moment in times if moment <= latest), times[0])
        if is_clock:
            return self.time_at(parse_clock(given))
        return seconds if (seconds := parse_time(str(given))) >= UNIX_TIMES else self.start + seconds

    def _nearest_first(self, of_day: time) -> list[float]:
        return sorted(self.occurrences(of_day), key=lambda clock: abs(clock - self.present.timestamp()))[:1]
