"""A stream's log of events, as a list and as they happen."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Header, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from svmem.asking.browsing import events_of
from svmem.memory.events import Event
from svmem.server.following import followed
from svmem.server.routes.parts import NamedStream, Time, frame_url
from svmem.service.stream import Stream

router = APIRouter(prefix="/streams/{name}/event-log", tags=["Events"])


class EventView(BaseModel):
    start: float
    end: float
    clock: float | None
    ongoing: bool
    time: float = Field(description="Its best frame's.")
    url: str

    @classmethod
    def of(cls, stream: Stream, event: Event) -> EventView:
        time, url = event.frame.time, frame_url(stream, event.frame)
        return cls(start=event.start, end=event.end, clock=event.clock, ongoing=event.ongoing, time=time, url=url)


@router.get("")
def list_events(stream: NamedStream, since: Time = None, until: Time = None) -> list[EventView]:
    """When something came or changed, oldest first, each with its best frame."""
    return [EventView.of(stream, event) for event in events_of(stream.memory, since, until)]


@router.get("/follow", response_class=StreamingResponse)
def follow_events(
    stream: NamedStream, request: Request, last_event_id: Annotated[float | None, Header()] = None
) -> StreamingResponse:
    """Server-sent events: each new event when it begins, gets a better frame and ends."""
    ended = max((event.start for event in stream.memory.events if not event.ongoing), default=-1)
    return followed(stream, request, _news(stream, ended if last_event_id is None else last_event_id))


def _news(stream: Stream, ended: float) -> Callable[[], str]:
    """An id is the start of the last event that has ended, so a client that returns misses no end."""
    sent: tuple[float, float] | None = None

    def news() -> str:
        nonlocal ended, sent
        text = ""
        for event in stream.memory.contents.log.begun_after(ended):
            if not event.ongoing or sent != (sent := (event.start, event.frame.time)):
                ended = ended if event.ongoing else event.start
                text += f"id: {ended}\ndata: {EventView.of(stream, event).model_dump_json()}\n\n"
        return text

    return news
