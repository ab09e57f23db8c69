"""A question, as every front end puts it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

from svmem.asking.conversation import HistoryLike, turns_of
from svmem.asking.schema import Schema, SchemaLike
from svmem.asking.timeline import When
from svmem.errors import InputError
from svmem.limits import MAX_CAPACITY, MAX_QUESTION_CHARACTERS, MAX_SYSTEM_CHARACTERS
from svmem.models.vlm import DEFAULT_MAX_TOKENS, VideoLLM
from svmem.models.vlm.base import Framing, Turn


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
    system: str = ""
    history: Sequence[Turn] = ()
    schema: Schema | None = None
    recap: str = ""
    """The history as part of the message, in place of turns."""

    @classmethod
    def of(
        cls,
        text: str,
        system: str | None = None,
        history: HistoryLike | None = None,
        schema: SchemaLike | None = None,
        **options: Any,
    ) -> Self:
        """From what a caller gives."""
        turns, shape = () if history is None else turns_of(history), None if schema is None else Schema.of(schema)
        return cls(text, system=system or "", history=turns, schema=shape, **options)

    @property
    def framing(self) -> Framing:
        return Framing(self.system, self.history, self.schema.document if self.schema else None)

    def __post_init__(self) -> None:
        check_text(self.text, "question")
        if not isinstance(self.system, str) or self.system.strip():
            check_text(self.system, "system prompt", MAX_SYSTEM_CHARACTERS)
        for option, value in (("max_images", self.max_images), ("max_tokens", self.max_tokens)):
            if value is not None and value < 1:
                raise InputError(f"{option} must be at least 1, not {value}")
        if (most := self.max_frames) is not None and not (isinstance(most, Integral) and 1 <= most <= MAX_CAPACITY):
            raise InputError(f"max_frames must be a whole number from 1 to {MAX_CAPACITY}, not {most!r}")

    def put_to(self, model: VideoLLM) -> Self:
        return replace(self, most_hits=model.frames_at_ease)


def check_text(text: str, role: str, most: int = MAX_QUESTION_CHARACTERS) -> None:
    if not isinstance(text, str):
        raise InputError(f"the {role} must be text, not {type(text).__name__}")
    if not text.strip():
        raise InputError(f"the {role} is empty")
    if (length := len(text)) > most:
        raise InputError(f"the {role} has {length:,} characters; the limit is {most:,}")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"the {role} is not valid UTF-8; check the terminal's encoding")
