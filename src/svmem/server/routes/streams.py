"""The streams and their states."""

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from svmem.common.unicode import well_formed
from svmem.server.following import followed
from svmem.server.routes.parts import FrameView, NamedStream, Streams, frame_url
from svmem.service.stream import Condition, Stream

router = APIRouter(prefix="/streams", tags=["Streams"])


class StreamView(BaseModel):
    name: str
    id: str = Field(description="It is new each time that the stream is opened.")
    source: str | None
    configured: bool = Field(description="Whether the server opens the source at each start.")
    state: Condition
    problem: str | None
    warnings: list[str] = Field(description="What was wrong with a source that could be read all the same.")
    duration: float | None = Field(description="In seconds, if the source is a recording that states one.")
    selector: str
    capacity: int
    archive: int
    archived: int
    unindexed: int = Field(description="Archived frames that a search would have to index first.")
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

    @classmethod
    def of(cls, stream: Stream) -> StreamView:
        memory, newest = stream.memory, stream.memory.newest
        return cls(
            name=stream.name,
            id=stream.id,
            source=stream.source_name and well_formed(stream.source_name),
            configured=bool(stream.address and not stream.upload),
            state=stream.state,
            problem=(problem := stream.problem) and well_formed(problem),
            warnings=list(map(well_formed, stream.flaws)),
            duration=memory.health.stated_seconds or None,
            selector=str(memory.settings.selector),
            capacity=memory.capacity,
            archive=memory.settings.archive,
            archived=memory.contents.archived,
            unindexed=sum(moment.picture.description is None for moment in memory.contents.moments),
            fades=bool(memory.settings.fade),
            horizon=memory.settings.horizon,
            seen=memory.seen,
            dropped=memory.health.dropped,
            listening=memory.health.is_listening,
            passages=memory.contents.transcript.length,
            events=len(memory.contents.log.events),
            speech_skipped=round(memory.health.speech_skipped, 1),
            frames=[FrameView.of(kept, frame_url(stream, kept)) for kept in memory.frames],
            newest=FrameView.of(newest, f"/streams/{stream.name}/newest.jpg") if newest else None,
        )


@router.get("")
def list_streams(registry: Streams) -> list[StreamView]:
    """Every stream."""
    return list(map(StreamView.of, registry))


@router.get("/{name}")
def show_stream(stream: NamedStream) -> StreamView:
    """A stream's state and its kept frames."""
    return StreamView.of(stream)


@router.delete("/{name}", status_code=204)
def delete_stream(stream: NamedStream, registry: Streams) -> None:
    """Stop watching, and delete the memory with its frames, its transcript and its conversations."""
    registry.delete(stream.name)


@router.get("/{name}/events", response_class=StreamingResponse)
def follow_stream(stream: NamedStream, request: Request) -> StreamingResponse:
    """Server-sent events: the stream's state whenever it changes, until it is deleted."""
    sent = None

    def news() -> str:
        nonlocal sent
        return f"data: {sent.model_dump_json()}\n\n" if sent != (sent := StreamView.of(stream)) else ""

    return followed(stream, request, news)
