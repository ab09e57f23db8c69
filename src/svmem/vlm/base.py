"""What every VideoLLM offers, whether it runs here or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from svmem.errors import InputError, ModelError
from svmem.frame import Frame
from svmem.vlm.prompt import Part, build_prompt, check_question

DEFAULT_MAX_TOKENS = 256


@dataclass(frozen=True)
class Answer:
    text: str
    frames: list[Frame]
    """The frames that were sent, oldest first."""

    def __str__(self) -> str:
        return self.text


class VideoLLM(ABC):
    name: str

    @abstractmethod
    def reply(self, parts: Sequence[Part], max_tokens: int) -> str:
        """The greedy reply to one user message."""

    def reply_in_pieces(self, parts: Sequence[Part], max_tokens: int) -> Iterator[str]:
        yield self.reply(parts, max_tokens)

    def answer(
        self,
        frames: Sequence[Frame],
        question: str,
        *,
        max_images: int | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        on_text: Callable[[str], object] | None = None,
    ) -> Answer:
        """`on_text` gets the reply piece by piece, as the model writes it."""
        check_question(question)
        for option, value in (("max_images", max_images), ("max_tokens", max_tokens)):
            if value is not None and value < 1:
                raise InputError(f"{option} must be at least 1, not {value}")
        frames = sorted(frames, key=lambda frame: frame.time)
        text = ""
        for piece in self.reply_in_pieces(build_prompt(frames, question, max_images), max_tokens):
            text += (piece := piece if text else piece.lstrip())
            if piece and on_text:
                on_text(piece)
        if not text:
            raise ModelError(f"{self.name} gave an empty reply; reword the question or allow it more tokens")
        return Answer(text.rstrip(), frames)
