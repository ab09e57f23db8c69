"""`/streams`: the memories, their frames, pushing, searching, asking, deleting and events."""

import base64
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from svmem.asking import Question
from svmem.asking.browsing import transcript_of
from svmem.common.unicode import well_formed
from svmem.frame import Frame, encode_jpeg
from svmem.limits import MAX_ANSWER_TOKENS, MAX_SECONDS
from svmem.memory.memory import DEFAULT_HITS
from svmem.models.vlm import DEFAULT_MAX_TOKENS
from svmem.server.asking import answer_for
from svmem.server.following import followed
from svmem.server.refusal import Refusal
from svmem.service.registry import Registry
from svmem.service.stream import Stream
from svmem.service.uploads import decode_upload

_THUMBNAIL_SIDE = 320
_JPEG_BODY = {"requestBody": {"required": True, "content": {"image/jpeg": {"schema": {"format": "binary"}}}}}

Seconds = Annotated[float | None, Query(ge=0, lt=MAX_SECONDS)]


class FrameView(BaseModel):
    time: float
    clock: float | None
    url: str | None


class PassageView(BaseModel, from_attributes=True):
    start: float
    end: float
    text: str
    clock: float | None


class StreamView(BaseModel):
    name: str
    source: str | None
    state: str
    problem: str | None
    selector: str
    capacity: int
    archive: int
    archived: int
    fades: bool
    horizon: float | None
    seen: int
    dropped: int
    listening: bool
    passages: int
    events: int
    speech_skipped: float
    frames: list[FrameView]
    newest: FrameView | None


class QuestionBody(BaseModel, extra="forbid"):
    question: str
    max_tokens: Annotated[int, Field(ge=1, le=MAX_ANSWER_TOKENS)] = DEFAULT_MAX_TOKENS
    since: float | str | None = None
    until: float | str | None = None
    max_frames: int | None = None
    system: str | None = None
    history: Annotated[list[dict[str, str]], Field(fail_fast=True)] | None = None
    shape: Annotated[dict[str, Any] | None, Field(alias="schema")] = None
    thumbnails: bool = False


class AnswerView(BaseModel):
    answer: str
    found: bool
    cut: bool
    data: Any
    frames: list[FrameView]
    transcript: list[PassageView]
    quote: PassageView | None


class HitView(FrameView):
    text: str
    score: float
    spoken: bool


class SearchView(BaseModel):
    hits: list[HitView]


class PushView(BaseModel):
    sampled: bool
    kept: bool
    seen: int


def stream_routes(registry: Registry, is_stopping: Callable[[], bool]) -> APIRouter:
    router = APIRouter(prefix="/streams")

    @router.get("")
    def list_streams() -> list[StreamView]:
        """Every stream."""
        return [_view(stream) for stream in registry]

    @router.get("/{name}")
    def show_stream(name: str) -> StreamView:
        """A stream's state and its kept frames."""
        return _view(registry.get(name))

    @router.delete("/{name}", status_code=204)
    def delete_stream(name: str) -> None:
        """Stop watching, and delete the memory with its frames and its transcript."""
        registry.delete(name)

    @router.get("/{name}/frames/{time}.jpg", response_class=Response)
    def show_frame(name: str, time: float) -> Response:
        """A kept or archived frame, as JPEG."""
        return _picture(registry.get(name).memory.contents.frame_at(time))

    @router.get("/{name}/newest.jpg", response_class=Response)
    def show_newest(name: str) -> Response:
        """The last frame seen, as JPEG."""
        return _picture(registry.get(name).memory.newest)

    @router.post("/{name}/frames", openapi_extra=_JPEG_BODY)
    async def push_frame(name: str, request: Request, time: Seconds = None, clock: Seconds = None) -> PushView:
        """Push one JPEG as the body; the first creates the stream. Without `time` it is live, and sampled.

        `clock` is when it was taken, in Unix time. By default a live frame gets the server's.
        """

        def push(data: bytes) -> PushView:
            picture = decode_upload(data)
            stream = registry.get_or_create(name)
            kept = stream.push(picture, time, clock)
            return PushView(sampled=kept is not None, kept=bool(kept), seen=stream.memory.seen)

        return await run_in_threadpool(push, await request.body())

    @router.get("/{name}/search")
    def search_stream(
        name: str, text: str, since: str | None = None, until: str | None = None, limit: int = DEFAULT_HITS
    ) -> SearchView:
        """The moments that match by their pictures, their text or what was said, best first. It needs no VideoLLM."""
        hits = registry.search(name, text, limit, since, until)
        return SearchView(
            hits=[
                HitView(
                    time=hit.time,
                    clock=hit.clock,
                    url=frame_url(name, hit.frame),
                    text=hit.text,
                    score=hit.score,
                    spoken=bool(hit.passage),
                )
                for hit in hits
            ]
        )

    @router.get("/{name}/transcript")
    def show_transcript(name: str, since: str | None = None, until: str | None = None) -> list[PassageView]:
        """What was said, oldest first."""
        return list(map(PassageView.model_validate, transcript_of(registry.get(name).memory, since, until)))

    @router.post("/{name}/ask")
    async def ask(name: str, body: QuestionBody, request: Request) -> AnswerView:
        """Answer from the memory as it is now. `thumbnails` puts small pictures of its frames in the reply."""
        stream, options = registry.get(name), body.model_dump(exclude={"question", "shape", "thumbnails"})
        question = await run_in_threadpool(Question.of, body.question, schema=body.shape, **options)
        pending = registry.answerer.submit(stream, question)
        answer = await answer_for(request, registry.answerer, pending)

        def shown(frame: Frame) -> FrameView:
            url = frame_url(name, frame) if stream.memory.contents.frame_at(frame.time) else None
            return FrameView(time=frame.time, clock=frame.clock, url=_thumbnail_url(frame) if body.thumbnails else url)

        frames = await run_in_threadpool(lambda: list(map(shown, answer.frames)))
        said = {"data": answer.data, "transcript": answer.transcript, "quote": answer.quote}
        return AnswerView.model_validate(
            {"answer": answer.text, "found": answer.found, "cut": answer.cut, "frames": frames} | said
        )

    @router.get("/{name}/events", response_class=StreamingResponse)
    def follow_stream(name: str) -> StreamingResponse:
        """Server-sent events: the stream's state whenever it changes, until it is deleted."""
        stream, sent = registry.get(name), None

        def news() -> str:
            nonlocal sent
            return f"data: {sent.model_dump_json()}\n\n" if sent != (sent := _view(stream)) else ""

        return followed(stream, is_stopping, news)

    return router


def _view(stream: Stream) -> StreamView:
    memory, base, newest = stream.memory, f"/streams/{stream.name}", stream.memory.newest
    return StreamView(
        name=stream.name,
        source=stream.source_name and well_formed(stream.source_name),
        state=stream.state,
        problem=(problem := stream.problem) and well_formed(problem),
        selector=str(memory.settings.selector),
        capacity=memory.capacity,
        archive=memory.settings.archive,
        archived=memory.contents.archived,
        fades=bool(memory.settings.fade),
        horizon=memory.settings.horizon,
        seen=memory.seen,
        dropped=memory.health.dropped,
        listening=memory.health.is_listening,
        passages=memory.contents.transcript.length,
        events=len(memory.contents.log.events),
        speech_skipped=round(memory.health.speech_skipped, 1),
        frames=[
            FrameView(time=kept.time, clock=kept.clock, url=frame_url(stream.name, kept)) for kept in memory.frames
        ],
        newest=FrameView(time=newest.time, clock=newest.clock, url=f"{base}/newest.jpg") if newest else None,
    )


def frame_url(name: str, frame: Frame) -> str:
    return f"/streams/{name}/frames/{frame.time}.jpg"


def _picture(frame: Frame | None) -> Response:
    if frame is None:
        raise Refusal(404, "the memory does not hold that frame")
    return Response(frame.compress().data, media_type="image/jpeg")


def _thumbnail_url(frame: Frame) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(frame.within(_THUMBNAIL_SIDE))).decode()
