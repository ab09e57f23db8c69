"""About the server itself, and signing in and out."""

import secrets
import time

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from svmem.limits import MAX_ANSWER_TOKENS, MAX_VIDEO_BYTES
from svmem.server.routes.parts import Streams

router = APIRouter(tags=["Server"])

_RUN = secrets.token_hex(8)


class SessionView(BaseModel):
    run: str = Field(description="It is new each time that the server starts.")
    has_token: bool
    saves: bool
    max_video_bytes: int = MAX_VIDEO_BYTES
    max_tokens: int = MAX_ANSWER_TOKENS
    utc_offset: int = Field(description="In seconds, of the zone in which questions and answers name clock times.")


@router.get("/health", openapi_extra={"security": [{}]})
def health(registry: Streams) -> dict[str, str]:
    """`ok`, or `degraded` while a stream has a problem. It needs no token."""
    return {"status": "degraded" if any(stream.problem for stream in registry) else "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def show_metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)


@router.get("/session")
def show_session(request: Request, registry: Streams) -> SessionView:
    """What the page needs to know of its server."""
    has_token = request.app.state.sessions is not None
    return SessionView(run=_RUN, has_token=has_token, saves=registry.saves, utc_offset=time.localtime().tm_gmtoff)


@router.post("/session", status_code=204)
def open_session(request: Request, response: Response) -> None:
    """Trade the token for a cookie, as the page does."""
    if sessions := request.app.state.sessions:
        sessions.open(request, response)


@router.delete("/session", status_code=204)
def close_session(request: Request, response: Response) -> None:
    """Delete that cookie."""
    if sessions := request.app.state.sessions:
        sessions.close(request, response)
