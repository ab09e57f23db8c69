"""A question about a video."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import NamedTuple

from svmem.asking import Question
from svmem.asking.answering import with_briefing
from svmem.errors import InputError

Span = tuple[int, int]
Evidence = tuple[tuple[Span, ...], ...]
"""Groups of inclusive spans of seconds. A memory holds it if it has a frame from every group."""

CHOICE_PROMPT = "{question}\n{options}\nAnswer with the option's letter from the given choices directly."


class PublishedSubtitles(NamedTuple):
    """Where a benchmark keeps a video's, under its root."""

    path: str
    start: float = 0
    """Their time at the video's beginning."""


@dataclass(frozen=True)
class LabelledQuestion:
    id: str
    place: str
    videos: tuple[str, ...]
    """Where its video may be under the videos folder; the first that exists is it."""
    text: str
    answer: str
    options: tuple[str, ...] = ()
    right_option: int | None = None
    ask_at: float | None = None
    """The memory has seen what came before this time. None is the end of the video."""
    evidence: Evidence = ()
    spoken: Evidence = ()
    """In place of `evidence`, for what was only said. It takes a passage that overlaps a span of every group."""
    is_paraphrase: bool | None = None
    kind: str | None = None
    track: str | None = None
    """The sort of video that it is on. Such a video is a stream by itself, and is reported with its like."""
    template: str | None = None
    """A benchmark's own wording around `{question}` and `{options}`."""
    subtitles: PublishedSubtitles | None = None
    briefing: str = ""

    def __post_init__(self) -> None:
        Question(self.prompt)
        if self.options and not 2 <= len(self.options) <= len(ascii_uppercase):
            raise InputError(f"a question needs 2 to 26 options, or none, but has {len(self.options)}")

    @property
    def letters(self) -> str:
        return ascii_uppercase[: len(self.options)]

    @property
    def prompt(self) -> str:
        options = "\n".join(f"{letter}. {option}" for letter, option in zip(self.letters, self.options, strict=False))
        template = self.template or (CHOICE_PROMPT if self.options else "{question}")
        return with_briefing(self.briefing, template.format(question=self.text, options=options))

    def after(self, briefing: str) -> LabelledQuestion:
        return replace(self, briefing=briefing)


def track_of(questions: Iterable[LabelledQuestion]) -> str | None:
    """Of the video that they are on. One of them is enough to name it."""
    return next((question.track for question in questions if question.track), None)
