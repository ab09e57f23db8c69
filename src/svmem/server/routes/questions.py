"""A question whose client waits for the answer."""

import base64
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.openapi.models import Example
from pydantic import BaseModel, Field

from svmem.asking import Answer, Question
from svmem.frame import Frame, encode_jpeg
from svmem.limits import MAX_ANSWER_TOKENS
from svmem.models.vlm import DEFAULT_MAX_TOKENS
from svmem.server.asking import answer_for
from svmem.server.routes.parts import FrameView, NamedStream, PassageView, Streams, frame_url, passage_views

router = APIRouter(prefix="/streams/{name}", tags=["Asking"])

_THUMBNAIL_SIDE = 320
PLAIN_EXAMPLES = {
    "A question": Example(value={"question": "What is on the sign?"}),
    "About a time": Example(value={"question": "What happened?", "since": "0:10", "until": "1:30"}),
}
_SHAPE = {"type": "object", "properties": {"people": {"type": "integer"}}, "required": ["people"]}
_EXAMPLES = PLAIN_EXAMPLES | {"As JSON": Example(value={"question": "How many people are there?", "schema": _SHAPE})}


class PlainQuestion(BaseModel, extra="forbid"):
    question: str
    max_tokens: Annotated[int, Field(ge=1, le=MAX_ANSWER_TOKENS)] = DEFAULT_MAX_TOKENS
    since: float | str | None = None
    until: float | str | None = None


class QuestionBody(PlainQuestion):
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

    @classmethod
    def of(cls, answer: Answer, url_of: Callable[[Frame], str | None]) -> AnswerView:
        return cls(
            answer=answer.text,
            found=answer.found,
            cut=answer.cut,
            data=answer.data,
            frames=[FrameView.of(frame, url_of(frame)) for frame in answer.frames],
            transcript=passage_views(answer.transcript),
            quote=PassageView.model_validate(answer.quote) if answer.quote else None,
        )


@router.post("/ask")
async def ask(
    stream: NamedStream,
    body: Annotated[QuestionBody, Body(openapi_examples=_EXAMPLES)],
    request: Request,
    registry: Streams,
) -> AnswerView:
    """Answer from the memory as it is now. `thumbnails` puts small pictures of its frames in the reply."""
    options = body.model_dump(exclude={"question", "shape", "thumbnails"})
    question = await run_in_threadpool(Question.of, body.question, schema=body.shape, **options)
    answer = await answer_for(request, registry.answerer, registry.answerer.submit(stream, question))

    def url_while_held(frame: Frame) -> str | None:
        return frame_url(stream, frame) if stream.memory.contents.frame_at(frame.time) else None

    return await run_in_threadpool(AnswerView.of, answer, _thumbnail_url if body.thumbnails else url_while_held)


def _thumbnail_url(frame: Frame) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(frame.within(_THUMBNAIL_SIDE))).decode()
