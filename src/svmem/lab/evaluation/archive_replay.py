"""Playing a stream to a whole memory, archive and all, and putting each question to it as `ask` does."""

import bisect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import NoReturn

from svmem.asking import Evidence, Question
from svmem.asking.evidence import choose_evidence, spoken_of
from svmem.asking.scope import Scope
from svmem.asking.timeline import ALWAYS, Timeline
from svmem.frame import Box, Frame
from svmem.lab.data.scenario import Ask, Scenario
from svmem.memory import Settings
from svmem.memory.archive import Archive, ArchivedPicture, ArchiveState, Moment
from svmem.memory.indexing import index_speech, may_hold_text
from svmem.memory.snapshot import Snapshot
from svmem.memory.transcript import Transcript
from svmem.models.catalog import revision_of
from svmem.models.matching.description import DESCRIPTION_VERSION, Description
from svmem.models.matching.image_text import IMAGE_TEXT_MODEL
from svmem.models.matching.ocr import TextReader
from svmem.models.matching.sentences import SENTENCE_MODEL
from svmem.models.observation import Observation
from svmem.sound import Passage
from svmem.sources.position import Position


class ArchiveReplay:
    def __init__(
        self,
        scenario: Scenario,
        observations: Sequence[Observation],
        size: int,
        encoder: str,
        passages: Sequence[Passage] = (),
    ) -> None:
        self._scenario, self._encoder, self.passages = scenario, encoder, passages
        self.states: dict[float, ArchiveState] = {}
        """At each time of asking, when it has seen only what came before."""
        archive, times, seen = Archive(size), [observation.time for observation in observations], 0
        for time in sorted({ask.time for ask in scenario.asks}):
            for observation in observations[seen : (seen := bisect.bisect_left(times, time))]:
                archive.step(observation, None, no_picture)
            self.states[time] = archive.state()

    def evidence(self, ask: Ask, kept: Sequence[float], most: int) -> Evidence:
        """`kept` are the times of the K frames."""
        state = self.states[ask.time]
        frames, last = [Frame(time, no_picture()) for time in kept], state.last_time or 0
        newest = frames[-1] if last in kept else Frame(last, no_picture())
        snapshot = replace(
            Snapshot(Settings(), Position(last), frames, newest),
            archive=state,
            transcript=transcript_at(ask, self.passages),
        )
        return choose_evidence(Question(ask.question.text, max_frames=most), snapshot, self.describe)

    def describe(self, moments: Sequence[Moment], passages: Sequence[Passage] = ()) -> None:
        """If one is wanted, all that the stream ever archives are described, in one pass over each clip."""
        index_speech(None, passages)
        if any(moment.picture.description is None for moment in moments):
            every = {moment.time: moment for state in self.states.values() for moment in state.moments}
            describe_from_clips(self._scenario, every, self._encoder)


def transcript_at(ask: Ask, passages: Sequence[Passage]) -> Transcript:
    return Transcript().with_more([passage for passage in passages if passage.end <= ask.time])


def passages_for(ask: Ask, passages: Sequence[Passage]) -> Sequence[Passage]:
    """Beside frames that some selector has chosen."""
    snapshot = Snapshot(Settings(), Position(ask.time), transcript=transcript_at(ask, passages))
    scope = Scope(snapshot, Timeline.of(snapshot), ALWAYS, ALWAYS)
    return spoken_of(ask.question.text, scope, lambda _, some: index_speech(None, some)).passages


def describe_from_clips(scenario: Scenario, moments: Mapping[float, Moment], encoder: str) -> None:
    """By their times in the scenario."""
    from svmem.models.graphs.runtime import native_runtime

    models = [revision_of(IMAGE_TEXT_MODEL), revision_of(SENTENCE_MODEL), version("rapidocr"), native_runtime()]
    has_text = {scenario.locate(time): may_hold_text(moment.look, encoder) for time, moment in moments.items()}
    method, readers = [DESCRIPTION_VERSION, models, encoder], {}
    for clip, seconds in scenario.seconds_by_clip(moments).items():
        with_text = {second for second in seconds if has_text[clip, second]}
        describe = partial(_described, with_text, TextReader())
        readers[clip] = clip.derive("descriptions", method, seconds, describe)
    for time, moment in moments.items():
        clip, second = scenario.locate(time)
        description = Description.from_bytes(readers[clip](second))
        if box := moment.look.visitor:
            closer = clip.derive("descriptions", [method, box], {second}, partial(_closer, description, box))
            description = Description.from_bytes(closer(second))
        moment.picture.description = description


def no_picture() -> ArchivedPicture:
    """Evidence is chosen without pixels. What needs them later takes them from the video."""

    def refuse() -> NoReturn:
        raise AssertionError("a replayed frame has no picture")

    return ArchivedPicture("", refuse)


def _described(with_text: set[int], reader: TextReader, frame: Frame) -> bytes:
    frame.compress()  # as it would be stored
    return Description.of(frame, reader if frame.time in with_text else None).to_bytes()


def _closer(whole: Description, box: Box, frame: Frame) -> bytes:
    frame.compress()
    return whole.with_close_up(frame, box).to_bytes()
