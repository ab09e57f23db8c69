"""`/v1`: each stream as a model that any OpenAI client can talk to."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, PositiveInt

from svmem.asking import Answer, Question
from svmem.errors import InputError
from svmem.limits import MAX_ANSWER_TOKENS
from svmem.models.vlm import DEFAULT_MAX_TOKENS
from svmem.server.asking import answer_for
from svmem.server.refusal import Refusal
from svmem.service.registry import Registry


class ContentPart(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: str
    content: str | Annotated[list[ContentPart], Field(fail_fast=True)] | None = None


class ChatBody(BaseModel):
    model: str
    messages: Annotated[list[ChatMessage], Field(fail_fast=True)]
    stream: bool = False
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None

    @property
    def question(self) -> str:
        content = next((message.content for message in reversed(self.messages) if message.role == "user"), None)
        if not isinstance(content, list):
            return content or ""
        if any(part.type != "text" for part in content):
            raise InputError("send only text: a stream answers from its own frames, and fetches no pictures")
        return "\n".join(part.text for part in content)


def openai_routes(registry: Registry) -> APIRouter:
    router = APIRouter(prefix="/v1")
    started = int(time.time())

    def as_model(name: str) -> dict[str, Any]:
        return {"id": name, "object": "model", "created": started, "owned_by": "svmem"}

    @router.get("/models")
    def list_models() -> dict[str, Any]:
        """The streams, as models."""
        return {"object": "list", "data": [as_model(stream.name) for stream in registry]}

    @router.get("/models/{name}")
    def show_model(name: str) -> dict[str, Any]:
        """One stream, as a model."""
        return as_model(registry.get(name).name)

    @router.post("/chat/completions", response_model=None)
    async def complete(body: ChatBody, request: Request) -> dict[str, Any] | StreamingResponse:
        """Put the last user message to the stream that `model` names."""
        loop = asyncio.get_running_loop()
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        max_tokens = min(body.max_completion_tokens or body.max_tokens or DEFAULT_MAX_TOKENS, MAX_ANSWER_TOKENS)
        pending = registry.answerer.submit(
            registry.get(body.model),
            Question(body.question, max_tokens=max_tokens),
            on_text=(lambda piece: loop.call_soon_threadsafe(pieces.put_nowait, piece)) if body.stream else None,
        )
        answering = answer_for(request, registry.answerer, pending)
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": body.model}
        if not body.stream:
            answer = await answering
            message = {"role": "assistant", "content": answer.text}
            choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer)}
            return head | {"object": "chat.completion", "choices": [choice]} | _evidence(answer)

        answering.add_done_callback(lambda _: pieces.put_nowait(None))
        if (first := await pieces.get()) is None:
            await answering  # it failed, and there is still time for the right status
        return StreamingResponse(_chunks(head, first, pieces, answering), media_type="text/event-stream")

    return router


async def _chunks(
    head: dict[str, Any], piece: str | None, pieces: asyncio.Queue[str | None], answering: asyncio.Future[Answer]
) -> AsyncIterator[str]:
    def event(delta: dict[str, str], finish_reason: str | None = None, **extra: Any) -> str:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': choices} | extra)}\n\n"

    yield event({"role": "assistant", "content": ""})
    while piece is not None:
        yield event({"content": piece})
        piece = await pieces.get()
    try:
        answer = await answering
        yield event({}, _finish_reason(answer), **_evidence(answer))
    except Exception as error:  # noqa: BLE001 (the status has been sent)
        yield f"data: {Refusal.of(error).to_json()}\n\n"
    yield "data: [DONE]\n\n"


def _finish_reason(answer: Answer) -> str:
    return "length" if answer.cut else "stop"


def _evidence(answer: Answer) -> dict[str, Any]:
    return {"found": answer.found, "frames": [{"time": frame.time, "clock": frame.clock} for frame in answer.frames]}
