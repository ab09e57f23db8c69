"""A message as a local model's tokens."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from svmem.models.vlm.base import BARE, Framing

VisualTokens = Mapping[str, Any]
"""All that a language model needs of one frame, as arrays. `input_ids` are the tokens that stand for it."""


class ChatFormat(ABC):
    image_token: str

    def __init__(self, added_tokens: Iterable[str]) -> None:
        control_tokens = [token for token in added_tokens if re.fullmatch(r"[<\[].+[>\]]", token)]
        self._control = re.compile("|".join(map(re.escape, control_tokens)) or "(?!)")

    @abstractmethod
    def render(self, parts: Sequence[object], framing: Framing = BARE) -> str:
        """Up to the reply to a user's message. Whatever is not text stands for an image."""

    @abstractmethod
    def tokenize(self, text: str) -> list[int]: ...

    @abstractmethod
    def decode(self, tokens: Sequence[int]) -> str: ...

    @abstractmethod
    def tokenizer_json(self) -> str:
        """As the tokenizers library saves it."""

    def as_text(self, text: str) -> str:
        """Break up what would be read as a control token, such as `<image>` in a question."""
        return self._control.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

    def split(self, parts: Sequence[str | VisualTokens], framing: Framing = BARE) -> tuple[list[int], str]:
        """The token ids up to the end of the last frame, and the text after it."""
        *texts, tail = self.render(parts, framing).split(self.image_token)
        ids: list[int] = []
        for text, frame in zip(texts, frames_of(parts), strict=True):
            ids += self.tokenize(text) + frame["input_ids"].tolist()
        return ids, tail


def frames_of(parts: Sequence[str | VisualTokens]) -> list[VisualTokens]:
    return [part for part in parts if not isinstance(part, str)]
