"""A stream's log of events, as a list and as they happen."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Header
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from svmem.asking.browsing import events_of
from svmem.memory.events import Event
from svmem.server.following import followed
from svmem.server.stream_routes import frame_url
from svmem.service.registry import Registry
from svmem.service.stream import Stream


class EventView(BaseModel):
    start: float
    end: float
    clock: float | None
    ongoing: bool
    url: str


def event_routes(registry: Registry, is_stopping: Callable[[], bool]) -> APIRouter:
    router = APIRouter(prefix="/streams/{name}/event-log")

    @router.get("")
    def list_events(name: str, since: str | None = None, until: str | None = None) -> list[EventView]:
        """When something came or changed, oldest first, each with its best frame."""
        return [_view(name, event) for event in events_of(registry.get(name).memory, since, until)]

    @router.get("/follow", response_class=StreamingResponse)
    def follow_events(name: str, last_event_id: Annotated[float | None, Header()] = None) -> StreamingResponse:
        """Server-sent events: each new event when it begins, gets a better frame and ends."""
        stream = registry.get(name)
        ended = max((event.start for event in stream.memory.events if not event.ongoing), default=-1)
        return followed(stream, is_stopping, _news(stream, ended if last_event_id is None else last_event_id))

    return router


def _news(stream: Stream, ended: float) -> Callable[[], str]:
    """An id is the start of the last event that has ended, so a client that returns misses no end."""
    sent: tuple[float, float] | None = None

    def news() -> str:
        nonlocal ended, sent
        text = ""
        for event in stream.memory.contents.log.begun_after(ended):
            if not event.ongoing or sent != (sent := (event.start, event.frame.time)):
                ended = ended if event.ongoing else event.start
                text += f"id: {ended}\ndata: {_view(stream.name, event).model_dump_json()}\n\n"
        return text

    return news


def _view(name: str, event: Event) -> EventView:
    url = frame_url(name, event.frame)
    return EventView(start=event.start, end=event.end, clock=event.clock, ongoing=event.ongoing, url=url)
