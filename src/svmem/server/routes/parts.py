"""What several routes take and give."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Path, Query, Request, Response
from pydantic import BaseModel

from svmem.frame import Frame, encode_jpeg
from svmem.limits import MAX_KEPT_SIDE
from svmem.server.refusal import Refusal
from svmem.service.errors import NoSuchStream
from svmem.service.registry import Registry
from svmem.service.stream import Stream
from svmem.sound import Passage

_SMALL_PICTURE_QUALITY = 80

Name = Annotated[str, Path(description="The stream's, such as `door`.")]
StreamId = Annotated[
    str | None, Query(alias="id", description="The stream's `id`. A later stream of that name then gives 404.")
]
Time = Annotated[str | None, Query(description="As `90`, `1:30`, `14:05` or `2026-03-01 14:05`.")]
Side = Annotated[int | None, Query(ge=16, le=MAX_KEPT_SIDE, description="Shrink it to this many pixels.")]


class Jpeg(Response):
    media_type = "image/jpeg"


class FrameView(BaseModel):
    time: float
    clock: float | None
    url: str | None

    @classmethod
    def of(cls, frame: Frame, url: str | None) -> FrameView:
        return cls(time=frame.time, clock=frame.clock, url=url)


class PassageView(BaseModel, from_attributes=True):
    start: float
    end: float
    text: str
    clock: float | None


async def _registry(request: Request) -> Registry:
    return request.app.state.registry


Streams = Annotated[Registry, Depends(_registry)]


async def named_stream(registry: Streams, name: Name, wanted: StreamId = None) -> Stream:
    stream = registry.get(name)
    if wanted not in (None, stream.id):
        raise NoSuchStream(f"{name} is now another stream")
    return stream


NamedStream = Annotated[Stream, Depends(named_stream)]


def frame_url(stream: Stream, frame: Frame) -> str:
    return f"/streams/{stream.name}/frames/{frame.time}.jpg"


def passage_views(passages: Sequence[Passage]) -> list[PassageView]:
    return list(map(PassageView.model_validate, passages))


def jpeg_of(frame: Frame | None, side: int | None) -> Jpeg:
    if frame is None:
        raise Refusal(404, "the memory does not hold that frame")
    data = encode_jpeg(frame.within(side), quality=_SMALL_PICTURE_QUALITY) if side else frame.compress().data
    return Jpeg(data, headers={"X-Frame": FrameView.of(frame, None).model_dump_json(exclude={"url"})})
