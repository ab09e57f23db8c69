"""What the models on this machine share: a frame meets the vision tower only once, and a reply comes word by word."""

import hashlib
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from svmem.errors import TooLong
from svmem.models.vlm.base import BARE, Framing, OnText, Part, Reply, Usage, VideoLLM, check_wanted
from svmem.models.vlm.chat_format import ChatFormat, VisualTokens, frames_of

Chooser = Callable[[NDArray[np.float32]], int]
"""From the logits to the next token."""

_RECENT_FRAMES = 160


class LocalModel(VideoLLM):
    runtime: str
    """The library, device and precision, each of which changes the numbers slightly."""
    arrays: Any
    """The module of safetensors that saves its visual tokens."""
    takes_visual_tokens = True
    _end: int
    """The token that ends a reply."""

    def __init__(self, name: str, chat: ChatFormat, most_tokens: int | None) -> None:
        self.name, self.chat, self._most_tokens = name, chat, most_tokens
        self._lock = threading.RLock()
        self._recent: dict[object, VisualTokens] = {}

    @abstractmethod
    def visual_tokens(self, image: Image.Image) -> VisualTokens: ...

    @abstractmethod
    def predictions(
        self, shared: list[int], frames: Sequence[VisualTokens], branches: Sequence[list[int]], counts: Sequence[int]
    ) -> list[NDArray[np.float32]]:
        """The log-probabilities of what follows each branch's last few tokens, as if it alone came after `shared`."""

    @abstractmethod
    def _generate(
        self,
        ids: list[int],
        frames: Sequence[VisualTokens],
        tail: list[int],
        choose: Chooser,
        stop: threading.Event | None,
    ) -> Iterator[int]:
        """The reply to `ids`, which hold the frames, followed by `tail`."""

    def reply(
        self,
        parts: Sequence[Part],
        max_tokens: int,
        on_text: OnText | None = None,
        stop: threading.Event | None = None,
        framing: Framing = BARE,
    ) -> Reply:
        """It looks one token further, to tell an answer that ends at the limit from one that is cut."""
        as_json = None
        if framing.schema is not None:
            from svmem.models.vlm.grammar import JsonChooser

            as_json = JsonChooser(framing.schema, self.chat, self._end, max_tokens)
        with self._lock:
            tokens, text, sent = list[int](), "", 0
            ids, frames, tail = self._prompt(parts, max_tokens, stop, framing)
            for token in islice(self._generate(ids, frames, tail, as_json or _likeliest, stop), max_tokens + 1):
                check_wanted(stop)
                tokens.append(token)
                text = self.chat.decode(tokens[:max_tokens])
                if on_text and not text.endswith("\ufffd"):  # or the next token completes a character
                    on_text(text[sent:])
                    sent = len(text)
            if on_text:
                on_text(text[sent:])
            is_cut = len(tokens) > max_tokens or bool(as_json and as_json.has_shortened)
            return Reply(text, is_cut, Usage(len(ids) + len(tail), len(tokens[:max_tokens])))

    def log_odds_of_yes(self, parts: Sequence[Part]) -> float:
        with self._lock:
            logits = self._next_logits(*self._prompt(parts, 1))
        yes, no = (logits[self.chat.tokenize(word)[0]] for word in (" Yes", " No"))
        return float(yes - no)

    def check_length(self, tokens: int, images: int) -> None:
        if self._most_tokens and tokens > self._most_tokens:
            raise TooLong(
                f"{images} images, the question and the reply take {tokens:,} tokens or more, but {self.name} reads "
                f"at most {self._most_tokens:,}; keep fewer frames, or tile them with --max-images"
            )

    def _next_logits(self, ids: list[int], frames: Sequence[VisualTokens], tail: list[int]) -> NDArray[np.float32]:
        return self.predictions(ids, frames, [tail], [1])[0][0]

    def _prompt(
        self, parts: Sequence[Part], max_tokens: int, stop: threading.Event | None = None, framing: Framing = BARE
    ) -> tuple[list[int], list[VisualTokens], list[int]]:
        count, tokens = sum(not isinstance(part, str) for part in parts), list[str | VisualTokens]()
        for part in parts:
            check_wanted(stop)
            tokens.append(seen := part if isinstance(part, str) else self._recall(part))
            if not isinstance(seen, str):  # refuse too many before spending minutes on them
                self.check_length(count * len(seen["input_ids"]) + max_tokens, count)
        ids, tail = self.chat.split(tokens, framing)
        tail_ids = self.chat.tokenize(tail)
        self.check_length(len(ids) + len(tail_ids) + max_tokens, count)
        return ids, frames_of(tokens), tail_ids

    def _recall(self, image: Image.Image) -> VisualTokens:
        """Between two questions most of a memory stays the same."""
        key = (image.size, hashlib.sha256(image.tobytes()).digest())
        self._recent[key] = self._recent.pop(key) if key in self._recent else self.visual_tokens(image)
        if len(self._recent) > _RECENT_FRAMES:
            del self._recent[next(iter(self._recent))]
        return self._recent[key]


def _likeliest(logits: NDArray[np.float32]) -> int:
    return int(logits.argmax())
