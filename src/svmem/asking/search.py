"""Finding moments by what they show and what is written in them, with no VideoLLM."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from weakref import WeakKeyDictionary

from svmem.asking.question import check_text
from svmem.asking.ranking import Matches
from svmem.asking.timeline import Period, Timeline, When
from svmem.errors import InputError
from svmem.frame import Frame
from svmem.limits import MAX_HITS
from svmem.memory import Memory
from svmem.memory.archive import Moment
from svmem.memory.indexing import index
from svmem.memory.snapshot import Snapshot

DEFAULT_HITS = 5

_unarchived: WeakKeyDictionary[Frame, Moment] = WeakKeyDictionary()


@dataclass(frozen=True)
class Hit:
    time: float
    """The frame's own or, if that lies before the time range, the first second within it at which it stood."""
    frame: Moment
    text: str
    """What is written in it."""
    score: float
    """Higher is better. It compares the hits of one search."""
    memory: Memory

    @property
    def clock(self) -> float | None:
        return None if self.frame.clock is None else self.frame.clock + self.time - self.frame.time

    def __repr__(self) -> str:
        return f"Hit(time={self.time:g}, score={self.score:.1f}, text={self.text[:40]!r})"


def search(
    memories: Sequence[Memory],
    text: str,
    limit: int = DEFAULT_HITS,
    since: When | None = None,
    until: When | None = None,
    stop: threading.Event | None = None,
) -> list[Hit]:
    """The best of all these memories, first. Frames that are not yet indexed are so now."""
    check_search(text, limit)
    candidates: list[tuple[Memory, Moment, Period]] = []
    for memory in memories:
        snapshot = memory.contents.snapshot()
        period = Timeline.of(snapshot).period(since, until)
        moments = standing_in(snapshot.archive.moments or _as_moments(snapshot), period)
        index(memory.contents, moments, stop)
        candidates += [(memory, moment, period) for moment in moments if moment.picture.description]
    if not candidates:
        return []

    scores, hits = Matches.of(text, [moment for _, moment, _ in candidates]).scores, list[Hit]()
    for place in (-scores).argsort(kind="stable").tolist():
        memory, moment, period = candidates[place]
        if len(hits) == limit:
            break
        if fetched := memory.contents.fetch(moment):
            time = moment.time if period.holds(moment.time) else moment.within_period(*period)[0][0]
            hits.append(Hit(time, fetched, moment.text, round(float(scores[place]), 3), memory))
    return hits


def check_search(text: str, limit: int) -> None:
    check_text(text, "search text")
    if not isinstance(limit, Integral) or not 1 <= limit <= MAX_HITS:
        raise InputError(f"the number of hits must be from 1 to {MAX_HITS}, not {limit!r}")


def standing_in(moments: Sequence[Moment], period: Period) -> list[Moment]:
    """A finished slide stands for its building too, but it must not show what came after the period."""
    return [moment for moment in moments if moment.time <= period.until and moment.within_period(*period)]


def _as_moments(snapshot: Snapshot) -> list[Moment]:
    """Without an archive the kept frames are searched, and their index lasts as long as they do."""
    return [_unarchived.get(one) or _unarchived.setdefault(one, Moment.around(one)) for one in snapshot.pictured]
