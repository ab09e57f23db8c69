"""What every VideoLLM offers, whether it runs here or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from svmem.asking.prompt import Part, build_prompt, check_question
from svmem.errors import InputError, NoAnswer
from svmem.frame import Frame

DEFAULT_MAX_TOKENS = 256

OnText = Callable[[str], object]
"""Gets a reply piece by piece, as the model writes it."""


@dataclass(frozen=True)
class Reply:
    text: str
    cut: bool = False

    def checked(self, model: str) -> "Reply":
        if not self.text.strip():
            raise NoAnswer(f"{model} gave an empty reply; reword the question")
        return Reply(self.text.strip(), self.cut)


@dataclass(frozen=True)
class Answer:
    text: str
    frames: list[Frame]
    """The frames that were sent, oldest first."""
    cut: bool = False
    """Whether the model ran out of tokens before it had finished."""

    def __str__(self) -> str:
        return self.text + " [cut off]" * self.cut


class VideoLLM(ABC):
    name: str

    @abstractmethod
    def reply(self, parts: Sequence[Part], max_tokens: int, on_text: OnText | None = None) -> Reply:
        """The greedy reply to one user message."""

    def answer(
        self,
        frames: Sequence[Frame],
        question: str,
        *,
        max_images: int | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        on_text: OnText | None = None,
    ) -> Answer:
        check_question(question)
        for option, value in (("max_images", max_images), ("max_tokens", max_tokens)):
            if value is not None and value < 1:
                raise InputError(f"{option} must be at least 1, not {value}")
        frames = sorted(frames, key=lambda frame: frame.time)
        parts = build_prompt(frames, question, max_images)
        reply = self.reply(parts, max_tokens, on_text and _without_leading_space(on_text)).checked(self.name)
        return Answer(reply.text, frames, reply.cut)


def _without_leading_space(on_text: OnText) -> OnText:
    has_begun = False

    def pass_on(piece: str) -> None:
        nonlocal has_begun
        if piece := piece if has_begun else piece.lstrip():
            has_begun = True
            on_text(piece)

    return pass_on
