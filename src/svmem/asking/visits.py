""" "Did anyone come?" and "How many visits today?", from the log of events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from svmem.asking import wording
from svmem.asking.recognition import A_PERSON, shows
from svmem.asking.timeline import ALWAYS, Period, Timeline
from svmem.common.timecode import format_duration
from svmem.common.unicode import counted
from svmem.memory.archive import Moment
from svmem.memory.events import Event, EventLog

_TIMES_NAMED, _SECONDS_WORTH_A_WORD, _SHARE_WORTH_A_WORD = 8, 30.0, 0.01


@dataclass(frozen=True)
class Visits:
    frames: Sequence[Moment]
    """Of those that are asked about, oldest first."""
    report: str
    """What the log says, as an answer."""

    @classmethod
    def of(
        cls, asked: str, log: EventLog, period: Period, timeline: Timeline, describe: Callable[[Sequence[Moment]], None]
    ) -> Self | None:
        """None if the log can tell nothing of that time."""
        period = Period(
            timeline.start if period.since == ALWAYS.since else period.since, min(period.until, timeline.now)
        )
        events = log.during(*period)
        watched = sum(max(0, min(last, period.until) - max(first, period.since)) for first, last in log.watched)
        if not (log.is_of_a_steady_view and (events or watched)):
            return None
        meant = events
        if is_about_people := not wording.asks_about_any_visit(asked):
            describe([event.frame for event in events])
            meant = [event for event in events if event.frame.picture.description and shows(event.frame, A_PERSON)]
        report = _report(asked, events, meant if is_about_people else None, timeline)
        length = period.until - period.since
        if (unwatched := length - watched) > max(_SECONDS_WORTH_A_WORD, _SHARE_WORTH_A_WORD * length):
            report += f" There is no record for {format_duration(unwatched)} of that time."
        return cls([event.frame for event in meant or events if event.frame.time <= period.until], report)


def _report(asked: str, events: Sequence[Event], people: Sequence[Event] | None, timeline: Timeline) -> str:
    is_a_count = not wording.asks_whether(asked)
    if not events:
        return f"{'There were no visits' if is_a_count else 'No'}: nothing came into view or changed."
    visits = f"There {'was' if len(events) == 1 else 'were'} {counted(len(events), 'visit')}"
    if people is not None and not people:
        verdict = "" if is_a_count else "It seems not. "
        return f"{verdict}{visits}, but no person was recognised: {_times(events, timeline)}."
    if people is not None and len(people) < len(events):
        visits += f", of which {len(people):,} seem{'s' * (len(people) == 1)} to be by a person"
    return f"{'' if is_a_count else 'Yes. '}{visits}: {_times(people or events, timeline)}."


def _times(events: Sequence[Event], timeline: Timeline) -> str:
    labels = [timeline.label(event.start) for event in events[-_TIMES_NAMED:]]
    last, parts = labels[-1], [label.partition(" ") for label in labels]
    earlier = [this[0] if this[2] == following[2] else "".join(this) for this, following in pairwise(parts)]
    listed = f"at {', '.join(earlier)} and {last}" if earlier else f"at {last}"
    return f"the last {_TIMES_NAMED} {listed}" if len(events) > _TIMES_NAMED else listed
