"""What a model is shown of a memory: the frames that this question needs."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from svmem.asking import wording
from svmem.asking.briefing import FRAMES_QUOTED, briefing, excerpts
from svmem.asking.picking import best_and_varied
from svmem.asking.question import Question
from svmem.asking.ranking import Matches
from svmem.asking.scope import Scope
from svmem.asking.sightings import sightings
from svmem.asking.support import Lead
from svmem.asking.time_phrases import named_times
from svmem.asking.timeline import ALWAYS, Timeline
from svmem.errors import EmptyMemory
from svmem.frame import Frame
from svmem.memory.archive import Moment
from svmem.memory.contents import Contents
from svmem.memory.indexing import index
from svmem.memory.snapshot import Snapshot
from svmem.models.vlm.base import check_wanted

Index = Callable[[Sequence[Moment]], None]

_FRAMES_OF_NOW = 4
_OF_A_PERIOD = "They show what was in view at the time that is asked about, even if they were taken before it."


@dataclass(frozen=True)
class Evidence:
    frames: Sequence[Frame]
    """Oldest first."""
    briefing: str = ""
    """What the model is told between the frames and the question. The paper's protocol tells it nothing."""
    best: Sequence[Moment] = field(default_factory=list)
    """Those that a search found, best first."""
    lead: Lead | None = None
    sightings: str | None = None
    """When the best was seen, as an answer."""
    lack: str | None = None
    """Why there is no frame to show."""


def check_askable(question: Question, snapshot: Snapshot) -> None:
    if not (snapshot.pictured or snapshot.archive.moments):
        has_seen = snapshot.position.time is not None
        cause = "all its frames have passed the horizon" if has_seen else "it has seen no frames yet"
        raise EmptyMemory(f"the memory is empty; {cause}")
    Timeline.of(snapshot).period(question.since, question.until)


def gather_evidence(
    question: Question, contents: Contents, snapshot: Snapshot, stop: threading.Event | None = None
) -> Evidence:
    """From the memory as it was at the snapshot, with the pictures at hand."""

    def describe(moments: Sequence[Moment]) -> None:
        index(contents, moments, stop)
        check_wanted(stop)

    check_askable(question, snapshot)
    while True:
        evidence = choose_evidence(question, snapshot, describe)
        fetched: dict[Frame, Frame | None] = {
            frame: contents.fetch(frame) for frame in evidence.frames if isinstance(frame, Moment)
        }
        if all(fetched.values()):
            return replace(evidence, frames=[fetched.get(frame) or frame for frame in evidence.frames])
        left = [moment for moment in snapshot.archive.moments if fetched.get(moment, moment)]
        snapshot = replace(snapshot, archive=replace(snapshot.archive, moments=left))


def choose_evidence(question: Question, snapshot: Snapshot, describe: Index) -> Evidence:
    """`describe` indexes moments. It is called only if they are to be searched."""
    timeline = Timeline.of(snapshot)
    given = timeline.period(question.since, question.until)
    named, subject = named_times(question.text, timeline) if snapshot.archive.moments else (ALWAYS, question.text)
    subject = wording.with_people_named(subject) if wording.asks_when(subject) else subject
    is_broad = wording.is_about_the_whole(subject) or not wording.subject_terms(subject)
    if not (is_broad or timeline.anchors) and named.since > timeline.now:  # as in "Which train leaves at 14:05?"
        named, subject = ALWAYS, question.text

    scope = Scope(snapshot, timeline, given, named)
    most = question.max_frames or snapshot.settings.capacity
    if scope.moments and wording.is_about_now(subject) and named == ALWAYS:
        frames, how_chosen = scope.newest_frames(min(most, _FRAMES_OF_NOW)), "The last of them shows the present."
    elif scope.moments and not is_broad and (evidence := _searched(subject, scope, most, describe)):
        return evidence
    else:
        frames = scope.overview(question.max_frames, wording.is_about_now(subject))
        how_chosen = "They are spread over it." if scope.period == ALWAYS else _OF_A_PERIOD
    if frames:
        few = [frame for frame in frames if isinstance(frame, Moment)] if len(frames) <= FRAMES_QUOTED else []
        return Evidence(frames, briefing(how_chosen, timeline) + excerpts(subject, few))
    first = min((frame.time for frame in (*snapshot.pictured, *snapshot.archive.moments)), default=0)
    extent = f"{timeline.label(first)} to {timeline.label(snapshot.position.time or 0)}"
    return Evidence([], lack=f"the memory holds nothing from that time. It reaches from {extent}")


def _searched(subject: str, scope: Scope, most: int, describe: Index) -> Evidence | None:
    describe(scope.moments)
    if not (moments := [moment for moment in scope.moments if moment.picture.description]):
        return None
    # "Is the door open?" may well be about now. Of a recording, that is not worth one of very few places.
    has_room = most > (1 if scope.snapshot.position.taken else _FRAMES_OF_NOW)
    newest = scope.newest if has_room and wording.is_in_the_present(subject) else None

    matches = Matches.of(subject, moments)
    scores = [
        (matches if part == subject else Matches.of(part, moments)).scores for part in wording.alternatives(subject)
    ]
    picked = best_and_varied(moments, scores, most - bool(newest))
    best = [moments[place] for place in sorted(picked, key=lambda place: -matches.scores[place])]
    frames = {frame.time: frame for frame in (newest, *best) if frame}
    return Evidence(
        [frames[time] for time in sorted(frames)],
        briefing("They match the question best.", scope.timeline) + excerpts(subject, best),
        best,
        Lead.of(subject, matches),
        sightings(subject, moments, matches.scores, scope.period, scope.timeline),
    )
