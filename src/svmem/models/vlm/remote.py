"""A model on an OpenAI-compatible server."""

import re
import threading
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from pydantic import ValidationError

from svmem.errors import ModelError, NoAnswer
from svmem.models.vlm.base import BARE, Framing, OnText, Part, Reply, Usage, VideoLLM, check_wanted
from svmem.models.vlm.chat_server import DONE, ChatServer, Rejection
from svmem.models.vlm.completion import Completion
from svmem.models.vlm.dialect import Dialect
from svmem.models.vlm.wire import as_messages

# With room to think, the server's budget no longer bounds the answer. No ordinary text has tokens this long.
_MOST_CHARACTERS_PER_TOKEN = 8
_ABOUT_THE_SCHEMA = r"(?i)response.?(format|schema)|json.?schema|structured output|grammar"
_OUT_OF_TOKENS = ("length", "max_tokens", "model_length")
_FILTERED = ("content_filter", "refusal", "safety", "prohibited_content", "recitation")

Messages = list[dict[str, Any]]


class RemoteModel(VideoLLM):
    def __init__(self, base_url: str, name: str | None, timeout: float, key_variable: str = "SVMEM_API_KEY") -> None:
        self._server = ChatServer(base_url, timeout, key_variable)
        self._dialect = Dialect()
        self._is_on_ollama = False
        self.base_url = self._server.url
        self.name = name or self._only_model()

    def reply(
        self,
        parts: Sequence[Part],
        max_tokens: int,
        on_text: OnText | None = None,
        stop: threading.Event | None = None,
        framing: Framing = BARE,
    ) -> Reply:
        messages, shaping = as_messages(parts, framing), {}
        if framing.schema is not None:
            shape = {"name": "answer", "schema": framing.schema}
            shaping["response_format"] = {"type": "json_schema", "json_schema": shape}
        listener = _Listener(on_text, self._server.secret)
        while True:
            try:
                if reply := self._try(messages, shaping, max_tokens, listener, stop):
                    listener.finish(reply.text)
                    return reply
            except Rejection as rejection:
                if shaping and not listener.has_heard and re.search(_ABOUT_THE_SCHEMA, rejection.reason):
                    shaping = {}  # the message asks for it too, and the reply is checked
                elif listener.has_heard or not self._dialect.learn(rejection.reason):
                    raise

    def _try(
        self,
        messages: Messages,
        shaping: dict[str, Any],
        max_tokens: int,
        listener: _Listener,
        stop: threading.Event | None,
    ) -> Reply | None:
        """None if it turns out that the question must be put differently, and none of the answer has been passed on."""
        check_wanted(stop)
        dialect, checks_first = self._dialect, self._is_on_ollama and listener.is_there
        if checks_first:
            self._check_nothing_dropped(messages)
        longest = _MOST_CHARACTERS_PER_TOKEN * max_tokens if dialect.thinking_tokens else None
        completion = Completion()
        with closing(self._server.complete(self._request(messages) | shaping | dialect.options(max_tokens))) as events:
            for event in events:
                check_wanted(stop)
                self._add(completion, event)
                self._is_on_ollama |= completion.is_from_ollama
                if self._is_on_ollama and listener.is_there and not checks_first:
                    return None
                is_thinking = completion.has_thought and not (completion.finish_reason or listener.has_heard)
                if is_thinking and dialect.make_room():
                    return None
                if longest and len(completion.text) > longest:
                    completion.finish_reason = "length"
                    break
                if listener.is_there and not completion.finish_reason:
                    listener.hear(self._server.redacted(completion.text))

        text, is_cut = self._server.redacted(completion.text)[:longest], self._is_cut(completion)
        # Some thinking leaves no trace but an answer far too short to have used up the budget.
        has_thought = completion.has_thought or len(text.strip()) < max_tokens / 4
        if is_cut and has_thought and dialect.make_room() and not listener.has_heard:
            return None
        if is_cut and not text.strip():
            spent = max_tokens + (dialect.thinking_tokens or 0)
            raise NoAnswer(f"{self.name} spent all its {spent:,} tokens on thinking; allow more with --max-tokens")
        if self._is_on_ollama and not checks_first:
            self._check_nothing_dropped(messages, completion.prompt_tokens)
        return Reply(text, is_cut, Usage(completion.prompt_tokens or 0, completion.completion_tokens or 0))

    def _request(self, messages: Messages) -> dict[str, Any]:
        return {"model": self.name, "messages": messages}

    def _add(self, completion: Completion, event: dict[str, Any]) -> None:
        if event is DONE:
            completion.finish_reason = completion.finish_reason or "stop"
            return
        try:
            completion.add(event)
        except ValidationError:
            raise self._server.error() from None

    def _is_cut(self, completion: Completion) -> bool:
        """Raises if it ended in neither an answer nor the want of tokens."""
        reason = (completion.finish_reason or "").lower()
        if not completion.has_choice:
            raise self._server.error()
        if completion.refusal:
            raise NoAnswer(f"{self.name} declined to answer: {self._server.quoted(completion.refusal)}")
        if reason.startswith(_FILTERED):
            raise NoAnswer(f"{self.name} was stopped by its provider's filter ({self._server.quoted(reason)})")
        if reason in ("", "error"):
            raise self._server.error("broke off its answer")
        return reason in _OUT_OF_TOKENS

    def _check_nothing_dropped(self, messages: Messages, tokens: int | None = None) -> None:
        """Ollama cuts the start of a long message without a word.

        It then counts no more tokens in the whole message than in one without the first frame.
        """
        *before, message = messages
        if len(message["content"]) <= 3:
            return
        shorter = [*before, message | {"content": message["content"][2:]}]
        if self._count_tokens(shorter) >= (tokens or self._count_tokens(messages)) > 0:
            advice = "start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or use --max-images"
            raise self._server.error(f"dropped frames to fit its context; {advice}")

    def _count_tokens(self, messages: Messages) -> int:
        completion = Completion()
        for event in self._server.complete(self._request(messages) | {"max_tokens": 1, "temperature": 0}):
            self._add(completion, event)
        return completion.prompt_tokens or 0

    def _only_model(self) -> str:
        if len(names := self._server.model_names()) != 1:
            offered = self._server.quoted(", ".join(names[:8])) or "none"
            raise ModelError(f"choose a model with --model; {self.base_url} lists: {offered}")
        return names[0]


class _Listener:
    """Passes on what is new in the answer."""

    def __init__(self, on_text: OnText | None, secret: str) -> None:
        self.is_there = on_text is not None
        self._on_text, self._secret, self._sent = on_text, secret, ""

    @property
    def has_heard(self) -> bool:
        return bool(self._sent)

    def hear(self, text: str) -> None:
        """It holds back what the next piece may complete: half a character, or the beginning of the key."""
        held = next((count for count in range(len(self._secret), 0, -1) if text.endswith(self._secret[:count])), 0)
        self.finish(text[: len(text) - held].removesuffix("\ufffd"))

    def finish(self, text: str) -> None:
        if (
            self._on_text
            and text.strip()
            and (new := text.removeprefix(self._sent))
            and not self._sent.startswith(text)
        ):
            self._on_text(new)
            self._sent = text
