"""The part of a memory that a question is about."""

from collections.abc import Sequence

from svmem.asking.picking import most_distinct, spread
from svmem.asking.quoting import last_passages
from svmem.asking.search import said_in, standing_in
from svmem.asking.timeline import ALWAYS, Period, Timeline
from svmem.frame import Frame
from svmem.memory.archive import Moment
from svmem.memory.snapshot import Snapshot
from svmem.sound import Passage

_SECONDS_OF_NOW, _SECONDS_BESIDE, _SECONDS_OF_A_REMARK = 30.0, 5.0, 15.0


class Scope:
    def __init__(self, snapshot: Snapshot, timeline: Timeline, given: Period, named: Period) -> None:
        """`given` is strict. `named` is from the question's words, and reaches out to the samples beside it."""
        self.snapshot, self.timeline, self.period = snapshot, timeline, given & named
        allowed = standing_in(snapshot.archive.moments, given)
        if named.since <= timeline.now and not any(moment.within_period(*self.period) for moment in allowed):
            self.period = given & self._widened(named, allowed)
        self.moments = [moment for moment in allowed if moment.within_period(*self.period)]
        self.newest = snapshot.newest if snapshot.newest and self.period.holds(snapshot.newest.time) else None
        around = Period(named.since - _SECONDS_OF_A_REMARK, named.until + _SECONDS_OF_A_REMARK)
        allowed_speech = said_in(snapshot.transcript.passages, given)
        self.passages = [one for one in allowed_speech if one.end >= around.since and one.start <= around.until]

    def recent_passages(self) -> Sequence[Passage]:
        now = min(self.timeline.now, self.period.until)
        return last_passages([passage for passage in self.passages if passage.end >= now - 2 * _SECONDS_OF_NOW])

    def newest_frames(self, most: int) -> Sequence[Frame]:
        """The last one, and what led up to it."""
        present = max(self.moments, key=lambda moment: moment.within_period(*self.period)[-1][1])
        last = self.newest or present
        recent = [one for one in self.moments if one is not present and 0 < last.time - one.time <= _SECONDS_OF_NOW]
        return [*recent, last][-most:]

    def overview(self, most: int | None, ends_with_the_newest: bool) -> Sequence[Frame]:
        """Of the whole stream it is the paper's: the K frames and, if there is room, the newest."""
        kept = [frame for frame in self.snapshot.pictured if self.period.holds(frame.time)]
        if kept and (self.period == ALWAYS or not self.moments):
            if most is None or len(kept) <= most:
                return kept
            if ends_with_the_newest:
                return kept[-most:]
            if self.period == ALWAYS and len(self.snapshot.frames) == most:
                return self.snapshot.frames
            if not self.moments:
                return spread(kept, most)
        return most_distinct(self.moments, most or self.snapshot.settings.capacity)

    def _widened(self, named: Period, moments: Sequence[Moment]) -> Period:
        """In a pause of a recording, its last picture stands. A gap in clock times is time that was not seen."""
        slack = _SECONDS_BESIDE + 1 / self.snapshot.settings.fps
        if self.timeline.anchors:
            is_between_recordings = named.since >= named.until
            return named if is_between_recordings else Period(named.since - slack, named.until + slack)
        ends = (last for moment in moments for _, last in moment.spans if last < named.since)
        return Period(max(ends, default=named.since), named.until + slack)
