"""Clips played back to back, and the questions that are asked on the way."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from svmem.asking.prompt import frame_captions, interleave
from svmem.frame import Frame, JpegPicture
from svmem.lab.data.clip import Clip
from svmem.lab.data.question import Evidence, LabelledQuestion
from svmem.models.encoder import Encoder
from svmem.models.observation import Observation
from svmem.sound import Passage


@dataclass(frozen=True)
class Ask:
    """One question at one time. The memory has seen the seconds before `time`."""

    time: float
    question: LabelledQuestion
    clip: Clip
    evidence: Evidence
    """In seconds of the stream."""
    spoken: Evidence = ()

    def is_said_in(self, passages: Sequence[Passage]) -> bool:
        return all(
            any(one.start < max(last, first + 1) and one.end > first for first, last in group for one in passages)
            for group in self.spoken
        )

    def is_held_by(self, times: Iterable[float]) -> bool:
        kept = list(times)
        return all(any(first <= time <= last for first, last in group for time in kept) for group in self.evidence)


@dataclass(frozen=True)
class Scenario:
    """What the user docs call a stream of the data set.

    Each clip starts on the whole second after the last sample of the one before.
    """

    id: str
    track: str
    clips: Sequence[Clip]
    asks: Sequence[Ask] = ()

    def __str__(self) -> str:
        return f"the stream {self.id}"

    @cached_property
    def starts(self) -> list[int]:
        return [0, *itertools.accumulate(clip.length for clip in self.clips[:-1])]

    @property
    def length(self) -> int:
        return self.starts[-1] + self.clips[-1].length

    def observations(self, encoder: Encoder | None) -> list[Observation]:
        by_clip = {clip: clip.observations(encoder) for clip in set(self.clips)}
        return [
            dataclasses.replace(observation, time=start + observation.time)
            for start, clip in zip(self.starts, self.clips, strict=True)
            for observation in by_clip[clip]
        ]

    def locate(self, time: float) -> tuple[Clip, int]:
        """The clip that plays at `time`, and its own second."""
        index = bisect.bisect_right(self.starts, time) - 1
        return self.clips[index], int(time) - self.starts[index]

    def seconds_by_clip(self, times: Iterable[float]) -> dict[Clip, set[int]]:
        seconds: dict[Clip, set[int]] = {}
        for clip, second in map(self.locate, times):
            seconds.setdefault(clip, set()).add(second)
        return seconds

    def frames_key(self, times: Sequence[float]) -> object:
        """For a cache: all that a model is shown before the question."""
        return interleave(frame_captions(times), [(clip.key, second) for clip, second in map(self.locate, times)], "")

    def pictures(self, times: Sequence[float]) -> list[Frame]:
        by_clip = {clip: clip.pictures(seconds) for clip, seconds in self.seconds_by_clip(times).items()}
        located = zip(times, map(self.locate, times), strict=True)
        return [Frame(time, JpegPicture(by_clip[clip](second))) for time, (clip, second) in located]

    def asks_at(self, time: float, clip: Clip, questions: Iterable[LabelledQuestion]) -> list[Ask]:
        """The clip's questions that can be answered by then: their evidence has begun, or else the clip is over."""
        starts = [start for start, played in zip(self.starts, self.clips, strict=True) if played is clip]

        def placed(groups: Evidence) -> Evidence:
            return tuple(
                tuple((start + first, start + min(last, clip.length - 1)) for start in starts for first, last in group)
                for group in groups
            )

        asks = []
        for question in questions:
            beginnings = [min(first for first, _ in group) + 1 for group in question.evidence]
            if starts[0] + (question.ask_at or max(beginnings, default=clip.length)) <= time:
                asks.append(Ask(time, question, clip, placed(question.evidence), placed(question.spoken)))
        return asks
