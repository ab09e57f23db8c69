"""Server-sent events about a stream, until it is deleted or the server stops."""

import asyncio
from collections.abc import AsyncIterator, Callable

from fastapi import Request
from fastapi.responses import StreamingResponse

from svmem.service.stream import Stream

_POLL_SECONDS, _KEEP_ALIVE_POLLS = 0.2, 75


def followed(stream: Stream, request: Request, news: Callable[[], str]) -> StreamingResponse:
    """`news` gives the events since its last call."""

    async def events() -> AsyncIterator[str]:
        idle = 0
        while not (stream.closed.is_set() or request.app.state.is_stopping()):
            if text := news():
                idle = 0
                yield text
            elif (idle := idle + 1) % _KEEP_ALIVE_POLLS == 0:
                yield ":\n\n"
            await asyncio.sleep(_POLL_SECONDS)

    return StreamingResponse(events(), media_type="text/event-stream")
