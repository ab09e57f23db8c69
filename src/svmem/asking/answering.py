"""From a question and its evidence to an answer."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from svmem.asking.prompt import build_prompt
from svmem.asking.question import Question
from svmem.frame import Frame
from svmem.models.vlm.base import OnText, VideoLLM


@dataclass(frozen=True)
class Answer:
    text: str
    frames: list[Frame]
    """The frames that were sent, oldest first."""
    cut: bool = False
    """Whether the model ran out of tokens before it had finished."""

    def __str__(self) -> str:
        return self.text + " [cut off]" * self.cut


def answer(
    question: Question,
    evidence: Sequence[Frame],
    model: VideoLLM,
    on_text: OnText | None = None,
    stop: threading.Event | None = None,
) -> Answer:
    frames = sorted(evidence, key=lambda frame: frame.time)
    parts = build_prompt(frames, question.text, question.max_images)
    reply = model.reply(parts, question.max_tokens, on_text and _without_leading_space(on_text), stop)
    reply = reply.checked(model.name)
    return Answer(reply.text, frames, reply.cut)


def _without_leading_space(on_text: OnText) -> OnText:
    has_begun = False

    def pass_on(piece: str) -> None:
        nonlocal has_begun
        if piece := piece if has_begun else piece.lstrip():
            has_begun = True
            on_text(piece)

    return pass_on
