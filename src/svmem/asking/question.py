"""A question, as every front end puts it."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

from svmem.asking.timeline import When
from svmem.errors import InputError
from svmem.limits import MAX_CAPACITY, MAX_QUESTION_CHARACTERS
from svmem.models.vlm import DEFAULT_MAX_TOKENS, VideoLLM


@dataclass(frozen=True)
class Question:
    text: str
    max_images: int | None = None
    """Beyond this many, frames are tiled into sheets."""
    max_tokens: int = DEFAULT_MAX_TOKENS
    since: When | None = None
    until: When | None = None
    max_frames: int | None = None
    """By default K, and the newest frame."""
    most_hits: int | None = None
    """Without `max_frames`, a search picks no more than these."""

    def __post_init__(self) -> None:
        check_text(self.text, "question")
        for option, value in (("max_images", self.max_images), ("max_tokens", self.max_tokens)):
            if value is not None and value < 1:
                raise InputError(f"{option} must be at least 1, not {value}")
        if (most := self.max_frames) is not None and not (isinstance(most, Integral) and 1 <= most <= MAX_CAPACITY):
            raise InputError(f"max_frames must be a whole number from 1 to {MAX_CAPACITY}, not {most!r}")

    def put_to(self, model: VideoLLM) -> Self:
        return replace(self, most_hits=model.frames_at_ease)


def check_text(text: str, role: str) -> None:
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"the {role} is empty")
    if (length := len(text)) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"the {role} has {length:,} characters; the limit is {MAX_QUESTION_CHARACTERS:,}")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"the {role} is not valid UTF-8; check the terminal's encoding")
