"""Questions that the server holds for a client, which comes back for the answers."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Path, Query
from pydantic import BaseModel, Field

from svmem.asking import Question
from svmem.common.unicode import well_formed
from svmem.server.routes.parts import Jpeg, NamedStream, Side, Streams, jpeg_of
from svmem.server.routes.questions import PLAIN_EXAMPLES, AnswerView, PlainQuestion
from svmem.service.conversations import Conversation
from svmem.service.exchange import Exchange, Progress

router = APIRouter(prefix="/streams/{name}/conversations/{conversation}", tags=["Conversations"])

Key = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,64}$", description="Of your choice.", examples=["first"])]


class ExchangeView(BaseModel):
    asked: PlainQuestion
    progress: Progress
    ahead: int = Field(description="How many questions are answered first.")
    text: str = Field(description="The answer so far.")
    result: AnswerView | None
    expired_frames: int = Field(description="How many of its frames have passed the horizon.")
    problem: str | None


class ConversationView(BaseModel):
    revision: int
    exchanges: list[tuple[str, ExchangeView | None]] = Field(
        description="Each behind its key, oldest first. It is null if it has not changed since `after`."
    )


async def _conversation(stream: NamedStream, conversation: Key) -> Conversation:
    return Conversation(stream, conversation)


NamedConversation = Annotated[Conversation, Depends(_conversation)]


@router.get("")
def show_conversation(
    conversation: NamedConversation,
    registry: Streams,
    after: Annotated[int, Query(description="The `revision` of the last reply.")] = 0,
) -> ConversationView:
    """Its questions, and their answers as far as they are written."""
    revision, exchanges = registry.conversations.read(conversation)
    views = [
        (key, None if 0 < exchange.revision <= after else _view(conversation, key, exchange))
        for key, exchange in exchanges.items()
    ]
    return ConversationView(revision=revision, exchanges=views)


@router.delete("", status_code=204)
def forget_conversation(conversation: NamedConversation, registry: Streams) -> None:
    """Cancel what is open, and delete it all."""
    registry.conversations.forget(conversation)


@router.put("/{key}", status_code=204)
def put_question(
    conversation: NamedConversation,
    key: Key,
    body: Annotated[PlainQuestion, Body(openapi_examples=PLAIN_EXAMPLES)],
    registry: Streams,
    instead_of: Annotated[
        str | None, Query(description="The key of a first try, which goes if it has no answer.")
    ] = None,
) -> None:
    """Queue a question, with the answers before it as its history. A key is asked only once."""
    question = Question.of(body.question, **body.model_dump(exclude={"question"}))
    registry.conversations.ask(conversation, key, question, instead_of)


@router.post("/{key}/cancel", status_code=204)
def cancel_question(conversation: NamedConversation, key: Key, registry: Streams) -> None:
    """Take it from the queue, or stop the model."""
    registry.conversations.get(conversation, key).cancel()


@router.get("/{key}/frames/{time}.jpg", response_class=Jpeg)
def show_evidence(conversation: NamedConversation, key: Key, time: float, registry: Streams, side: Side = None) -> Jpeg:
    """A frame of an answer, also once the memory has replaced it."""
    frames = registry.conversations.get(conversation, key).frames
    return jpeg_of(next((frame for frame in frames if frame.time == time), None), side)


def _view(conversation: Conversation, key: str, exchange: Exchange) -> ExchangeView:
    folder = f"/streams/{conversation.stream.name}/conversations/{conversation.key}/{key}/frames"
    question, progress, answer = exchange.question, exchange.progress, exchange.answer
    bounds = {"max_tokens": question.max_tokens, "since": question.since, "until": question.until}
    return ExchangeView(
        asked=PlainQuestion.model_validate({"question": question.text} | bounds),
        progress=progress,
        ahead=exchange.ahead,
        text=well_formed(exchange.text),
        result=AnswerView.of(answer, lambda frame: f"{folder}/{frame.time}.jpg") if answer else None,
        expired_frames=exchange.expired_frames,
        problem=exchange.problem and well_formed(exchange.problem),
    )
