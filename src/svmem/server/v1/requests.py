"""What the two APIs ask, as a question. What would change the answer and cannot be honoured is refused by name."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PositiveInt, model_validator

from svmem.asking import Question
from svmem.limits import MAX_ANSWER_TOKENS
from svmem.models.vlm import DEFAULT_MAX_TOKENS
from svmem.server.refusal import Refusal

_NO_TOOLS, _NOTHING_STORED = "a stream calls no tools", "nothing is stored, so send the earlier turns each time"
_ONLY_TEXT, _NO_LOGITS = "a stream answers in text", "the model's probabilities are not open to clients"
# Each has the values, beside an empty one, that ask for nothing.
_UNSUPPORTED: dict[str, tuple[str, list[Any]]] = {
    "tools": (_NO_TOOLS, []),
    "functions": (_NO_TOOLS, []),
    "tool_choice": (_NO_TOOLS, ["none", "auto"]),
    "function_call": (_NO_TOOLS, ["none", "auto"]),
    "web_search_options": (_NO_TOOLS, []),
    "n": ("decoding is greedy, so there is one answer", [1]),
    "stop": ("an answer ends by itself, or at its limit of tokens", []),
    "logprobs": (_NO_LOGITS, []),
    "top_logprobs": (_NO_LOGITS, []),
    "logit_bias": (_NO_LOGITS, []),
    "audio": (_ONLY_TEXT, []),
    "modalities": (_ONLY_TEXT, [["text"]]),
    "previous_response_id": (_NOTHING_STORED, []),
    "conversation": (_NOTHING_STORED, []),
    "prompt": (_NOTHING_STORED, []),
    "background": (_NOTHING_STORED, []),
}


class ContentPart(BaseModel):
    type: str
    text: str = ""
    refusal: str = ""


class Message(BaseModel):
    type: str = "message"
    role: str = ""
    content: str | Annotated[list[ContentPart], Field(fail_fast=True)] | None = None

    @model_validator(mode="after")
    def _has_a_role(self) -> Self:
        if self.type == "message" and not self.role:
            raise ValueError("a message needs a role")
        return self

    def text(self, field: str) -> str:
        if self.type != "message" or self.role not in ("system", "developer", "user", "assistant"):
            kind = f"the role {self.role!r}" if self.type == "message" else f"the type {self.type!r}"
            raise Refusal(400, f"{field}: {kind} is not supported", field)
        if not isinstance(self.content, list):
            return self.content or ""
        if any(part.type not in ("text", "input_text", "output_text", "refusal") for part in self.content):
            raise Refusal(400, "send only text: a stream answers from its own frames, and fetches no pictures", field)
        return "\n".join(part.text or part.refusal for part in self.content)


Messages = Annotated[list[Message], Field(fail_fast=True)]


class Shape(BaseModel):
    document: Annotated[dict[str, Any] | None, Field(alias="schema")] = None


class Format(Shape):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: Shape | None = None
    """Where a chat has the schema. A response has it beside the type."""

    def wanted(self, field: str) -> dict[str, Any] | None:
        document = self.json_schema.document if self.json_schema else self.document
        if self.type == "json_schema" and document is None:
            raise Refusal(400, f"{field} has no schema", field)
        return {"text": None, "json_object": {"type": "object"}, "json_schema": document}[self.type]


class Asking(BaseModel, extra="allow"):
    model: str
    stream: bool | None = None

    def _question(self, messages: Messages, field: str, max_tokens: int | None, schema: Any) -> Question:
        given = self.model_extra or {}
        for name, (reason, harmless) in _UNSUPPORTED.items():
            is_forbidden = name == "tools" and given.get("tool_choice") == "none"
            if given.get(name) and given[name] not in harmless and not is_forbidden:
                raise Refusal(400, f"{name} is not supported: {reason}", name)
        said = [{"role": message.role, "content": message.text(field)} for message in messages]
        turns = [one for one in said if one["role"] in ("user", "assistant")]
        if not turns or turns[-1]["role"] != "user":
            raise Refusal(400, f"{field} must end with the user's question", field)
        system = "\n\n".join(one["content"] for one in said if one["role"] in ("system", "developer"))
        most = min(max_tokens or DEFAULT_MAX_TOKENS, MAX_ANSWER_TOKENS)
        return Question.of(turns[-1]["content"], system, turns[:-1], schema, max_tokens=most)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatBody(Asking):
    messages: Messages
    stream_options: StreamOptions | None = None
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None
    response_format: Format | None = None

    def question(self) -> Question:
        schema = self.response_format and self.response_format.wanted("response_format")
        return self._question(self.messages, "messages", self.max_completion_tokens or self.max_tokens, schema)


class TextOptions(BaseModel):
    format: Format | None = None


class ResponsesBody(Asking):
    input: str | Messages
    instructions: str | None = None
    max_output_tokens: PositiveInt | None = None
    text: TextOptions | None = None

    def question(self) -> Question:
        messages = [Message(role="user", content=self.input)] if isinstance(self.input, str) else self.input
        before = [Message(role="system", content=self.instructions)] if self.instructions else []
        schema = self.text.format.wanted("text.format") if self.text and self.text.format else None
        return self._question(before + messages, "input", self.max_output_tokens, schema)
