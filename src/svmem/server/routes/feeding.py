"""What clients send to be watched: a frame at a time, or a whole video."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from svmem.errors import InputError, VideoError
from svmem.limits import MAX_SECONDS
from svmem.server.bodies import VIDEOS
from svmem.server.routes.parts import Name, StreamId, Streams, named_stream
from svmem.server.routes.streams import StreamView
from svmem.service.pushed import decode_upload

router = APIRouter(tags=["Feeding"])

Seconds = Annotated[float | None, Query(ge=0, lt=MAX_SECONDS)]


class PushView(BaseModel):
    sampled: bool
    kept: bool
    seen: int


def _file_body(kind: str) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {kind: {"schema": {"type": "string", "format": "binary"}}}}}


@router.post("/streams/{name}/frames", openapi_extra=_file_body("image/jpeg"))
async def push_frame(
    name: Name,
    request: Request,
    registry: Streams,
    time: Seconds = None,
    clock: Seconds = None,
    wanted: StreamId = None,
) -> PushView:
    """Push one JPEG as the body; the first creates the stream. Without `time` it is live, and sampled.

    `clock` is when it was taken, in Unix time. By default a live frame gets the server's.
    """
    data = await request.body()
    known = await named_stream(registry, name, wanted) if wanted else None

    def push() -> PushView:
        picture = decode_upload(data)
        stream = known or registry.get_or_create(name)
        kept = stream.push(picture, time, clock)
        return PushView(sampled=kept is not None, kept=bool(kept), seen=stream.memory.seen)

    return await run_in_threadpool(push)


@router.post(VIDEOS, status_code=201, openapi_extra=_file_body("application/octet-stream"))
async def add_video(
    request: Request,
    registry: Streams,
    name: Annotated[str, Query(description="The file's, for a new stream to be named after.")] = "video",
) -> StreamView:
    """Send a video file as the body. It becomes a stream, and the file is deleted once it has been watched."""
    registry.check_room()
    with registry.inbox.receiving() as file:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
        try:
            return StreamView.of(await run_in_threadpool(registry.add_video, file, name))
        except VideoError as error:  # the client's fault, for once
            raise InputError(str(error)) from None
