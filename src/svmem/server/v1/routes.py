"""The routes, and waiting for an answer or passing on its pieces."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from svmem.asking import Answer
from svmem.server.asking import answer_for
from svmem.server.refusal import Refusal
from svmem.server.v1.replies import ChatWriter, Document, ResponsesWriter, Writer
from svmem.server.v1.requests import ChatBody, ResponsesBody
from svmem.service.registry import Registry

_CHAT = {"model": "door", "messages": [{"role": "user", "content": "Did anyone come today?"}]}
_RESPONSE = {"model": "door", "input": "Did anyone come today?"}


def openai_routes(registry: Registry) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["OpenAI clients"])
    started = int(time.time())

    def as_model(name: str) -> dict[str, Any]:
        return {"id": name, "object": "model", "created": started, "owned_by": "svmem"}

    async def reply(body: ChatBody | ResponsesBody, writer: Writer, request: Request) -> Document | StreamingResponse:
        loop = asyncio.get_running_loop()
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        pending = registry.answerer.submit(
            registry.get(body.model),
            await run_in_threadpool(body.question),
            on_text=(lambda piece: loop.call_soon_threadsafe(pieces.put_nowait, piece)) if body.stream else None,
        )
        answering = answer_for(request, registry.answerer, pending)
        if not body.stream:
            return writer.whole(await answering)
        answering.add_done_callback(lambda _: pieces.put_nowait(None))
        if (first := await pieces.get()) is None:
            await answering  # it failed, and there is still time for the right status
        return StreamingResponse(_events(writer, first, pieces, answering), media_type="text/event-stream")

    @router.get("/models")
    def list_models() -> dict[str, Any]:
        """The streams, as models."""
        return {"object": "list", "data": [as_model(stream.name) for stream in registry]}

    @router.get("/models/{name}")
    def show_model(name: str) -> dict[str, Any]:
        """One stream, as a model."""
        return as_model(registry.get(name).name)

    @router.post("/chat/completions", response_model=None)
    async def complete(
        body: Annotated[ChatBody, Body(examples=[_CHAT])], request: Request
    ) -> Document | StreamingResponse:
        """Put the last message, with those before it, to the stream that `model` names."""
        streams_usage = bool(body.stream_options and body.stream_options.include_usage)
        return await reply(body, ChatWriter(body.model, streams_usage), request)

    @router.post("/responses", response_model=None)
    async def respond(
        body: Annotated[ResponsesBody, Body(examples=[_RESPONSE])], request: Request
    ) -> Document | StreamingResponse:
        """The same, in the form of the Responses API. Nothing is stored."""
        return await reply(body, ResponsesWriter(body.model), request)

    return router


async def _events(
    writer: Writer, piece: str | None, pieces: asyncio.Queue[str | None], answering: asyncio.Future[Answer]
) -> AsyncIterator[str]:
    yield "".join(writer.opening())
    while piece is not None:
        yield writer.piece(piece)
        piece = await pieces.get()
    try:
        last = writer.closing(await answering)
    except Exception as error:  # noqa: BLE001 (the status has been sent)
        last = writer.failure(Refusal.of(error))
    yield "".join(last)
