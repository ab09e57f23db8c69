"""A question, as every front end puts it."""

from dataclasses import dataclass

from svmem.errors import InputError
from svmem.limits import MAX_QUESTION_CHARACTERS
from svmem.models.vlm import DEFAULT_MAX_TOKENS


@dataclass(frozen=True)
class Question:
    text: str
    max_images: int | None = None
    """Beyond this many, frames are tiled into sheets."""
    max_tokens: int = DEFAULT_MAX_TOKENS

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise InputError("the question is empty")
        if (length := len(self.text)) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"the question has {length:,} characters; the limit is {MAX_QUESTION_CHARACTERS:,}")
        if any("\ud800" <= character <= "\udfff" for character in self.text):
            raise InputError("the question is not valid UTF-8; check the terminal's encoding")
        for option, value in (("max_images", self.max_images), ("max_tokens", self.max_tokens)):
            if value is not None and value < 1:
                raise InputError(f"{option} must be at least 1, not {value}")
