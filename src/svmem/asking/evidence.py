"""What a model is shown of a memory: the frames and the passages that this question needs."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from svmem.asking import wording
from svmem.asking.briefing import FRAMES_QUOTED, briefing, excerpts, quotations
from svmem.asking.picking import best_and_varied
from svmem.asking.question import Question
from svmem.asking.quoting import passages_from_all_over
from svmem.asking.ranking import Matches
from svmem.asking.scope import Scope
from svmem.asking.sightings import sightings
from svmem.asking.spoken import Spoken, shown_during
from svmem.asking.support import Lead
from svmem.asking.timeline import ALWAYS, Timeline
from svmem.asking.topic import Topic
from svmem.asking.visits import Visits
from svmem.common.progress import activity
from svmem.errors import EmptyMemory
from svmem.frame import Frame
from svmem.limits import MAX_WORDS_SENT
from svmem.memory.archive import Moment
from svmem.memory.contents import Contents
from svmem.memory.indexing import index, index_speech
from svmem.memory.snapshot import Snapshot
from svmem.models.vlm.base import VideoLLM, check_wanted
from svmem.sound import Passage

Index = Callable[[Sequence[Moment], Sequence[Passage]], None]

_FRAMES_OF_NOW, _FRAMES_OF_ONE_SUBJECT = 4, 2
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
    spoken: Spoken = field(default_factory=Spoken)
    report: str | None = None
    """The answer, if the log of events has it."""


def check_askable(question: Question, snapshot: Snapshot) -> None:
    if not (snapshot.pictured or snapshot.archive.moments):
        has_seen = snapshot.position.time is not None
        cause = "all its frames have passed the horizon" if has_seen else "it has seen no frames yet"
        raise EmptyMemory(f"the memory is empty; {cause}")
    Timeline.of(snapshot).period(question.since, question.until)


def gather_evidence(
    question: Question, contents: Contents, snapshot: Snapshot, stop: threading.Event | None = None
) -> Evidence:
    """From the memory as it was at the snapshot, which `check_askable` has passed, with the pictures at hand."""

    def describe(moments: Sequence[Moment], passages: Sequence[Passage]) -> None:
        index_speech(contents, passages, stop)
        index(contents, moments, stop)
        check_wanted(stop)

    while True:
        evidence = choose_evidence(question, snapshot, describe)
        fetched: dict[Frame, Frame | None] = {
            frame: contents.fetch(frame) for frame in evidence.frames if isinstance(frame, Moment)
        }
        if all(fetched.values()):
            return replace(evidence, frames=[fetched.get(frame) or frame for frame in evidence.frames])
        left = [moment for moment in snapshot.archive.moments if fetched.get(moment, moment)]
        log = snapshot.log.without([frame.time for frame, found in fetched.items() if not found])
        snapshot = replace(snapshot, archive=replace(snapshot.archive, moments=left), log=log)


def evidence_for(
    model: VideoLLM, question: Question, contents: Contents, snapshot: Snapshot, stop: threading.Event | None = None
) -> Evidence:
    """The model gets ready meanwhile, as loading and searching each leave a core idle."""
    with ThreadPoolExecutor(1) as beside:
        warming = beside.submit(model.warm_up)
        evidence = gather_evidence(question.put_to(model), contents, snapshot, stop)
        with activity(f"Loading {model.name}"):
            warming.result()
    return evidence


def choose_evidence(question: Question, snapshot: Snapshot, describe: Index) -> Evidence:
    """`describe` indexes moments and passages. It is called only if they are to be searched."""
    timeline = Timeline.of(snapshot)
    given = timeline.period(question.since, question.until)
    topic = Topic.of(question, timeline, has_a_past=bool(snapshot.archive.moments or snapshot.transcript.pages))
    subject, is_about_now = topic.subject, topic.is_about_now
    scope = Scope(snapshot, timeline, given, topic.period)
    most = question.max_frames or snapshot.settings.capacity
    most_hits = question.max_frames or question.most_hits or most
    if topic.is_about_visits and not is_about_now:
        period = given & topic.period
        if visits := Visits.of(topic.own, snapshot.log, period, timeline, lambda frames: describe(frames, [])):
            return _of_visits(topic, visits, timeline, most_hits)
    if scope.moments and is_about_now:
        frames, how_chosen = scope.newest_frames(min(most, _FRAMES_OF_NOW)), "The last of them shows the present."
    elif (
        scope.moments
        and not (topic.is_broad or _is_about_all_speech(subject, scope))
        and (evidence := _searched(topic, scope, most, most_hits, describe))
    ):
        return evidence
    else:
        frames = scope.overview(question.max_frames, wording.is_about_now(subject))
        how_chosen = "They are spread over it." if scope.period == ALWAYS else _OF_A_PERIOD
    spoken = spoken_of(subject, scope, describe, is_about_now)
    if frames or spoken.passages:
        few = [frame for frame in frames if isinstance(frame, Moment)] if len(frames) <= FRAMES_QUOTED else []
        told = briefing(how_chosen, timeline, bool(spoken.passages)) + excerpts(subject, few)
        return Evidence(frames, told + quotations(spoken.passages), spoken=spoken)
    first = min((frame.time for frame in (*snapshot.pictured, *snapshot.archive.moments)), default=0)
    extent = f"{timeline.label(first)} to {timeline.label(snapshot.position.time or 0)}"
    return Evidence([], lack=f"the memory holds nothing from that time. It reaches from {extent}")


def spoken_of(subject: str, scope: Scope, describe: Index, is_about_now: bool = False) -> Spoken:
    """When no frames are searched."""
    is_about_now = is_about_now or (_is_about_all_speech(subject, scope) and wording.is_about_the_latest(subject))
    recent = scope.recent_passages() if is_about_now else []
    if not scope.passages or wording.is_about_the_whole(subject) or _names_nothing_said(subject):
        return Spoken(recent if is_about_now else passages_from_all_over(scope.passages))
    describe([], scope.passages)
    room = MAX_WORDS_SENT - sum(wording.word_count(passage.text) for passage in recent)
    found = Spoken.of(subject, scope.passages, [], np.zeros(0), room)
    return replace(found, passages=sorted({*found.passages, *recent})) if recent else found


def _names_nothing_said(subject: str) -> bool:
    return not wording.subject_terms(wording.without_saying(subject))


def _is_about_all_speech(subject: str, scope: Scope) -> bool:
    """As in "What did she say?"."""
    return bool(scope.passages) and wording.asks_what_was_said(subject) and _names_nothing_said(subject)


def _of_visits(topic: Topic, visits: Visits, timeline: Timeline, most: int) -> Evidence:
    """What they were like is for a model to say, from the latest."""
    is_settled = wording.asks_about_visits(topic.own) or not visits.frames
    told = briefing("Each shows one of the latest visits.", timeline, False)
    told += f"From the log of visits: {visits.report}\n"
    return Evidence(visits.frames[-most:], told, report=visits.report if is_settled else None)


def _searched(topic: Topic, scope: Scope, most: int, most_hits: int, describe: Index) -> Evidence | None:
    subject = topic.subject
    describe(scope.moments, scope.passages)
    if not (moments := [moment for moment in scope.moments if moment.picture.description]):
        return None
    # "Is the door open?" may well be about now. Of a recording, that is not worth one of very few places.
    has_room = most > (1 if scope.snapshot.position.taken else _FRAMES_OF_NOW)
    newest = scope.newest if has_room and wording.is_in_the_present(subject) else None

    matches = Matches.of(subject, moments)
    scores = [
        (matches if part == subject else Matches.of(part, moments)).scores for part in wording.alternatives(subject)
    ]
    spoken = Spoken.of(subject, scope.passages, moments, matches.scores) if scope.passages else Spoken()
    room = min(most - bool(newest), most_hits)
    picked = best_and_varied(moments, scores, room)
    if topic.established and most_hits < most:  # a small model would take another visitor for "him"
        of_both = matches.scores + Matches.of(topic.established, moments).scores
        picked = (-of_both).argsort(kind="stable")[:_FRAMES_OF_ONE_SUBJECT].tolist()
    during = [moments.index(shown_during(passage, moments)) for passage in spoken.best_among(room)]
    picked = list(dict.fromkeys([*during, *picked]))[:room]
    best = [moments[place] for place in sorted(picked, key=lambda place: -matches.scores[place])]
    frames = {frame.time: frame for frame in (newest, *best) if frame}
    # A small model heeds what is closest to the question.
    texts = [quotations(spoken.passages), excerpts(subject, best)][:: -1 if spoken.leads else 1]
    return Evidence(
        [frames[time] for time in sorted(frames)],
        "".join([briefing("They match the question best.", scope.timeline, bool(spoken.passages)), *texts]),
        best,
        None if topic.established else Lead.of(subject, matches),
        sightings(subject, moments, matches.scores, scope.period, scope.timeline),
        spoken=spoken,
    )
