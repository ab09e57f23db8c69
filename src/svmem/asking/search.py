"""Finding moments by what they show, what is written in them and what was said, with no VideoLLM."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from svmem.asking.briefing import excerpt
from svmem.asking.question import check_text
from svmem.asking.quoting import whole_sentence
from svmem.asking.ranking import Matches, typical
from svmem.asking.speech_ranking import SpeechMatches
from svmem.asking.spoken import shown_during
from svmem.asking.timeline import Period, Timeline, When
from svmem.errors import InputError
from svmem.frame import Frame
from svmem.limits import MAX_HITS
from svmem.memory import Memory
from svmem.memory.archive import Moment
from svmem.memory.indexing import index, index_speech
from svmem.memory.memory import DEFAULT_HITS
from svmem.memory.snapshot import Snapshot
from svmem.sound import Passage

_CHARACTERS_OF_AN_EXCERPT = 110
_unarchived: WeakKeyDictionary[Frame, Moment] = WeakKeyDictionary()


@dataclass(frozen=True)
class Hit:
    time: float
    """The passage's or the frame's. If the frame is from before the time range, when it first stood within that."""
    frame: Moment
    """For a passage, what was shown meanwhile."""
    score: float
    """Higher is better. It compares the hits of one search."""
    memory: Memory
    passage: Passage | None = None
    """If it was said, and not shown."""

    @property
    def text(self) -> str:
        """What was said, or is written in the frame."""
        return self.passage.text if self.passage else self.frame.text

    def excerpt(self, searched: str) -> str:
        """The part of `text` that matches best, for where there is little room."""
        return self.passage.text if self.passage else excerpt(searched, self.frame, _CHARACTERS_OF_AN_EXCERPT)

    @property
    def clock(self) -> float | None:
        if self.passage:
            return self.passage.clock
        return self.frame.clock_at(self.time)

    def __repr__(self) -> str:
        return f"Hit(time={self.time:g}, score={self.score:.1f}, text={self.text[:40]!r})"


class _Searched(NamedTuple):
    memory: Memory
    period: Period
    pictures: Sequence[Moment]
    passages: Sequence[Passage]


def search(
    memories: Sequence[Memory],
    text: str,
    limit: int = DEFAULT_HITS,
    since: When | None = None,
    until: When | None = None,
    stop: threading.Event | None = None,
) -> list[Hit]:
    """The best of all these memories, first. What is not yet indexed is so now."""
    check_search(text, limit)
    shown, said = list[tuple[_Searched, Moment]](), list[tuple[_Searched, Passage]]()
    for memory in memories:
        snapshot = memory.contents.snapshot()
        period, pictures = Timeline.of(snapshot).period(since, until), snapshot.archive.moments or _as_moments(snapshot)
        moments, passages = standing_in(pictures, period), said_in(snapshot.transcript.passages, period)
        index_speech(memory.contents, passages, stop)
        index(memory.contents, moments, stop)
        where = _Searched(memory, period, moments or standing_in(pictures, Period(until=period.until)), passages)
        shown += [(where, moment) for moment in moments if moment.picture.description]
        said += [(where, passage) for passage in passages if passage.meaning and where.pictures]

    scores = Matches.of(text, [moment for _, moment in shown]).scores if shown else np.zeros(0)
    if said:
        speech = SpeechMatches.of(text, [passage for _, passage in said])
        of_speech = speech.scores + (typical(scores) if shown else 0)
        if shown and speech.is_overrated:
            of_speech -= max(0, of_speech.max() - np.nextafter(scores.max(), -np.inf))
        scores = np.concatenate([scores, of_speech])
    candidates: list[tuple[_Searched, Moment | Passage]] = [*shown, *said]
    hits: list[Hit] = []
    for place in (-scores).argsort(kind="stable").tolist():
        if len(hits) == limit:
            break
        where, found = candidates[place]
        hit = _hit(where, found, round(float(scores[place]), 3))
        if hit and not any(
            hit.passage and (hit.memory, hit.passage) == (other.memory, other.passage) for other in hits
        ):
            hits.append(hit)
    return hits


def _hit(where: _Searched, found: Moment | Passage, score: float) -> Hit | None:
    """None if its picture is lost."""
    memory, period, pictures, passages = where
    if isinstance(found, Passage):
        found = whole_sentence(passages, passages.index(found))
        fetched = memory.contents.fetch(shown_during(found, pictures))
        return Hit(found.start, fetched, score, memory, found) if fetched else None
    time, fetched = (
        found.time if period.holds(found.time) else found.within_period(*period)[0][0],
        memory.contents.fetch(found),
    )
    return Hit(time, fetched, score, memory) if fetched else None


def said_in(passages: Sequence[Passage], period: Period) -> list[Passage]:
    """One that ends after the period would tell what came later."""
    return [passage for passage in passages if period.since < passage.end <= period.until]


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
