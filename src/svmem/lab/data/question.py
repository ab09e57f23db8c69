"""A question about a video."""

from dataclasses import dataclass
from string import ascii_uppercase

from svmem.asking import Question
from svmem.errors import InputError

Span = tuple[int, int]
Evidence = tuple[tuple[Span, ...], ...]
"""Groups of inclusive spans of seconds. A memory holds it if it has a frame from every group."""

CHOICE_PROMPT = "{question}\n{options}\nAnswer with the option's letter from the given choices directly."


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
    kind: str | None = None
    template: str | None = None
    """A benchmark's own wording around `{question}` and `{options}`."""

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
        return template.format(question=self.text, options=options)
