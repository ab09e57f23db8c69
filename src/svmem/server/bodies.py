"""Limits on what requests' bodies may cost: each one's size, parts and pace, and all of them together."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from svmem.limits import MAX_JSON_PARTS, MAX_UPLOAD_BYTES, MAX_UPLOAD_BYTES_IN_ALL, MAX_VIDEO_BYTES
from svmem.server.refusal import Refusal

VIDEOS = "/videos"
"""A body that is sent here goes to disk as it comes."""

_LONGEST_PAUSE_SECONDS = 30
_OF_A_REQUEST = MAX_UPLOAD_BYTES, f"a request may have at most {MAX_UPLOAD_BYTES >> 20} MB"
_OF_A_VIDEO = MAX_VIDEO_BYTES, f"a video may have at most {MAX_VIDEO_BYTES >> 30} GB; name a larger one to svmem serve"


class BodyLimits:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._held_bytes = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_held = scope["path"] != VIDEOS
        is_json = is_held and not (scope["method"] == "POST" and scope["path"].endswith("/frames"))
        most_bytes, too_large = _OF_A_REQUEST if is_held else _OF_A_VIDEO
        if int(Headers(scope=scope).get("content-length", 0)) > most_bytes:
            return await Refusal(413, too_large).response()(scope, receive, send)
        received, parts, has_more = 0, 0, True

        async def receive_within_limits() -> Message:
            nonlocal received, parts, has_more
            try:
                message = await asyncio.wait_for(receive(), _LONGEST_PAUSE_SECONDS if has_more else None)
            except TimeoutError:
                raise HTTPException(408, f"no more of the request came for {_LONGEST_PAUSE_SECONDS} s") from None
            body, has_more = message.get("body", b""), message.get("more_body", False)
            received, self._held_bytes = received + len(body), self._held_bytes + len(body) * is_held
            # Parsed, each value of a JSON document takes hundreds of bytes. Counting these marks bounds their number.
            parts += sum(map(body.count, b",[{")) if is_json else 0
            if received > most_bytes:
                raise HTTPException(413, too_large)
            if parts > MAX_JSON_PARTS:
                raise HTTPException(413, f"a request may have at most {MAX_JSON_PARTS:,} commas and brackets")
            if body and is_held and self._held_bytes > MAX_UPLOAD_BYTES_IN_ALL:
                raise HTTPException(429, "too much is being uploaded at once; try again shortly")
            return message

        try:
            await self._app(scope, receive_within_limits, send)
        finally:
            self._held_bytes -= received * is_held
