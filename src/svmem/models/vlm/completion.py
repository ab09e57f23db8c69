"""A chat completion, gathered from its chunks, with the answer apart from the thinking."""

from typing import Any

from pydantic import BaseModel

_THINK, _END_THINK = "<think>", "</think>"


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None


class _Details(BaseModel):
    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    completion_tokens_details: _Details | None = None

    @property
    def counts_thinking(self) -> bool:
        """OpenAI itemises it. Gemini adds it to the total alone."""
        itemised = self.completion_tokens_details and self.completion_tokens_details.reasoning_tokens
        parts = (self.prompt_tokens or 0) + (self.completion_tokens or 0)
        return bool(itemised or (self.prompt_tokens and (self.total_tokens or 0) > parts))


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    system_fingerprint: str | None = None


class Completion:
    def __init__(self) -> None:
        self.has_choice = self.is_from_ollama = False
        self.finish_reason: str | None = None
        self.refusal = ""
        self.prompt_tokens: int | None = None
        self.completion_tokens: int | None = None
        self._content = ""
        self._has_thought = False

    def add(self, event: dict[str, Any]) -> None:
        """Raises pydantic's error if it is no part of a completion."""
        chunk = _Chunk.model_validate(event)
        self.is_from_ollama |= chunk.system_fingerprint == "fp_ollama"
        if chunk.usage:
            self.prompt_tokens, self.completion_tokens = chunk.usage.prompt_tokens, chunk.usage.completion_tokens
            self._has_thought |= chunk.usage.counts_thinking
        for choice in (chunk.choices or [])[:1]:
            self.has_choice = True
            self.finish_reason = choice.finish_reason or self.finish_reason
            if message := choice.delta or choice.message:
                self._add_message(message)

    @property
    def has_thought(self) -> bool:
        return self._has_thought or self._content.lstrip().startswith(_THINK) or _END_THINK in self._content

    @property
    def text(self) -> str:
        """The answer so far. Servers with no parser for the model leave its thinking in the text, between tags."""
        before, closed, after = self._content.partition(_END_THINK)
        opening = before.lstrip()
        return after if closed else "" if opening.startswith(_THINK) or _THINK.startswith(opening) else before

    def _add_message(self, message: _Message) -> None:
        self._has_thought |= bool(message.reasoning or message.reasoning_content)
        self.refusal += message.refusal or ""
        for part in message.content if isinstance(message.content, list) else [message.content or ""]:
            if isinstance(part, str):
                self._content += part
            elif part.type in ("text", "output_text"):
                self._content += part.text or ""
            else:
                self.refusal += part.refusal or ""
                self._has_thought |= part.type in ("thinking", "reasoning", "redacted_thinking")
