"""What every VideoLLM offers, whether it runs here or on a server."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from PIL import Image

from svmem.errors import NoAnswer

DEFAULT_MAX_TOKENS = 256

Part = str | Image.Image
OnText = Callable[[str], object]
"""Gets a reply piece by piece, as the model writes it."""


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Framing(NamedTuple):
    """What surrounds a message: what came before it, and the JSON Schema of the reply."""

    system: str = ""
    history: Sequence[Turn] = ()
    schema: Mapping[str, Any] | None = None

    @property
    def turns(self) -> list[tuple[str, str]]:
        """The roles and texts before the message."""
        return [*[("system", self.system)] * bool(self.system), *self.history]


BARE = Framing()


class Usage(NamedTuple):
    """In tokens. Both are 0 if no model wrote the answer, or its server did not say."""

    read: int = 0
    written: int = 0


@dataclass(frozen=True)
class Reply:
    text: str
    cut: bool = False
    usage: Usage = field(default=Usage(), compare=False)

    def checked(self, model: str) -> Reply:
        if not self.text.strip():
            raise NoAnswer(f"{model} gave an empty reply; reword the question")
        return replace(self, text=self.text.strip())


class VideoLLM(ABC):
    name: str
    can_decline = True
    """Whether it says so when the frames do not hold the answer. One that cannot must have `log_odds_of_yes`."""
    frames_at_ease: int | None = None
    """If each frame costs it a second or so: how many a search should pick."""

    @abstractmethod
    def reply(
        self,
        parts: Sequence[Part],
        max_tokens: int,
        on_text: OnText | None = None,
        stop: threading.Event | None = None,
        framing: Framing = BARE,
    ) -> Reply:
        """The greedy reply to one user message. Once `stop` is set, it gives up as soon as it can."""

    def log_odds_of_yes(self, parts: Sequence[Part]) -> float:
        """Against no, as the first word of its reply."""
        raise NotImplementedError

    def warm_up(self) -> None:  # noqa: B027 (most have no use for it)
        """Load what the first reply would otherwise wait for."""

    def read_ahead(self, parts: Sequence[Part], stop: threading.Event, framing: Framing = BARE) -> None:  # noqa: B027
        """Use spare time on a message that the next is likely to begin like."""


def check_wanted(stop: threading.Event | None) -> None:
    if stop and stop.is_set():
        raise NoAnswer("the question was withdrawn")
