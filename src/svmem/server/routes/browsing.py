"""Looking through a memory, with no VideoLLM."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from svmem.asking.browsing import clock_changes, frames_held, transcript_of
from svmem.memory.memory import DEFAULT_HITS
from svmem.server.routes.events import EventView
from svmem.server.routes.parts import (
    FrameView,
    Jpeg,
    NamedStream,
    PassageView,
    Side,
    Streams,
    Time,
    frame_url,
    jpeg_of,
    passage_views,
)

router = APIRouter(prefix="/streams/{name}", tags=["Browsing"])


class TimelineView(BaseModel):
    times: list[float] = Field(description="Of every frame that is held, oldest first.")
    clocks: list[tuple[float, float | None]] = Field(description="A time and its clock time, wherever the clock leaps.")
    events: list[EventView]
    oldest_allowed: float = Field(description="What is from before this time has passed the horizon.")


class HitView(FrameView):
    text: str
    excerpt: str = Field(description="The part of `text` that matches best.")
    score: float
    spoken: bool
    frame: FrameView = Field(description="What stood then, with the time at which it was taken.")


class SearchView(BaseModel):
    hits: list[HitView]


@router.get("/timeline")
def show_timeline(stream: NamedStream) -> TimelineView:
    """When the kept and the archived frames were taken, and the events."""
    frames = frames_held(snapshot := stream.memory.contents.snapshot())
    return TimelineView(
        times=[frame.time for frame in frames],
        clocks=[(frame.time, frame.clock) for frame in clock_changes(frames)],
        events=[EventView.of(stream, event) for event in snapshot.log.events],
        oldest_allowed=stream.oldest_allowed,
    )


@router.get("/frames/{time}.jpg", response_class=Jpeg)
def show_frame(stream: NamedStream, time: float, side: Side = None) -> Jpeg:
    """A kept or archived frame."""
    return jpeg_of(stream.memory.contents.frame_at(time), side)


@router.get("/newest.jpg", response_class=Jpeg)
def show_newest(stream: NamedStream, side: Side = None) -> Jpeg:
    """The last frame seen. The header `X-Frame` has its `time` and `clock`, as JSON."""
    return jpeg_of(stream.memory.newest, side)


@router.get("/search")
def search_stream(
    stream: NamedStream,
    registry: Streams,
    text: Annotated[str, Query(examples=["a yellow bus"])],
    since: Time = None,
    until: Time = None,
    limit: int = DEFAULT_HITS,
) -> SearchView:
    """The moments that match by their pictures, their text or what was said, best first."""
    return SearchView(
        hits=[
            HitView(
                time=hit.time,
                clock=hit.clock,
                url=(url := frame_url(stream, hit.frame)),
                text=hit.text,
                excerpt=hit.excerpt(text),
                score=hit.score,
                spoken=bool(hit.passage),
                frame=FrameView.of(hit.frame, url),
            )
            for hit in registry.search(stream, text, limit, since, until)
        ]
    )


@router.get("/transcript")
def show_transcript(stream: NamedStream, since: Time = None, until: Time = None) -> list[PassageView]:
    """What was said, oldest first."""
    return passage_views(transcript_of(stream.memory, since, until))
