"""Looking through a memory by time, with no question."""

from collections.abc import Sequence

from svmem.asking.scope import Scope
from svmem.asking.search import said_in
from svmem.asking.timeline import ALWAYS, Timeline, When
from svmem.errors import EmptyMemory
from svmem.frame import Frame
from svmem.memory import Memory
from svmem.memory.archive import Moment
from svmem.memory.events import Event
from svmem.memory.snapshot import Snapshot
from svmem.sound import Passage

_SAME_CLOCK = 0.01


def transcript_of(memory: Memory, since: When | None, until: When | None) -> list[Passage]:
    snapshot = memory.contents.snapshot()
    return said_in(snapshot.transcript.passages, Timeline.of(snapshot).period(since, until))


def events_of(memory: Memory, since: When | None, until: When | None) -> list[Event]:
    snapshot = memory.contents.snapshot()
    return snapshot.log.during(*Timeline.of(snapshot).period(since, until))


def frames_held(snapshot: Snapshot) -> list[Frame]:
    """Kept, archived or an event's, each once and oldest first."""
    by_time: dict[float, Frame] = {frame.time: frame for frame in (*snapshot.archived, *snapshot.frames)}
    return [by_time[time] for time in sorted(by_time)]


def clock_changes(frames: Sequence[Frame]) -> list[Frame]:
    """Those whose clock time, or lack of one, does not follow from the last such frame's."""
    changes = list(frames[:1])
    for frame in frames:
        expected = changes[-1].clock_at(frame.time)
        if (expected is None) != (frame.clock is None) or abs((expected or 0) - (frame.clock or 0)) > _SAME_CLOCK:
            changes.append(frame)
    return changes


def overview_of(memory: Memory, since: When | None, until: When | None, most: int) -> list[Frame]:
    timeline = Timeline.of(snapshot := memory.contents.snapshot())
    return _at_hand(memory, Scope(snapshot, timeline, timeline.period(since, until), ALWAYS).overview(most, False))


def frame_shown_at(memory: Memory, when: When) -> Frame:
    """The one taken then, or else the one that stood then, or else the nearest."""
    snapshot = memory.contents.snapshot()
    time = Timeline.of(snapshot).period(when, None).since

    def distance(frame: Frame) -> tuple[float, float]:
        spans = frame.spans if isinstance(frame, Moment) else [(frame.time, frame.time)]
        return min(max(first - time, time - last, 0) for first, last in spans), abs(frame.time - time)

    for frame in sorted([*snapshot.archived, *snapshot.pictured], key=distance):
        if found := _at_hand(memory, [frame]):
            return found[0]
    raise EmptyMemory("the memory is empty")


def _at_hand(memory: Memory, frames: Sequence[Frame]) -> list[Frame]:
    return list(filter(None, (memory.contents.fetch(one) if isinstance(one, Moment) else one for one in frames)))
