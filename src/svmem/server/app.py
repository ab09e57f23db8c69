"""The application: its routes behind the guard."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from svmem.errors import SvmemError
from svmem.server.api_page import render_api_page
from svmem.server.bodies import BodyLimits
from svmem.server.event_routes import event_routes
from svmem.server.guard import COOKIE, Guard, session_of
from svmem.server.metrics import create_metrics
from svmem.server.refusal import Refusal
from svmem.server.stream_routes import stream_routes
from svmem.server.v1.routes import openai_routes
from svmem.service.registry import Registry

_PAGE = Path(__file__).with_name("page")
_SESSION_SECONDS = 365 * 86400


def create_app(registry: Registry, token: str | None, is_stopping: Callable[[], bool]) -> FastAPI:
    app = FastAPI(title="svmem", version=version("svmem"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.add_middleware(BodyLimits)
    app.add_middleware(Guard, token=token)
    for kind in (Exception, SvmemError, OSError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, lambda _, error: Refusal.of(error).response())
    app.include_router(stream_routes(registry, is_stopping))
    app.include_router(event_routes(registry, is_stopping))
    app.include_router(openai_routes(registry))
    app.mount("/page", StaticFiles(directory=_PAGE))
    metrics = create_metrics(registry)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    def api_page() -> HTMLResponse:
        return HTMLResponse(render_api_page(app.openapi()))

    @app.get("/health")
    def health() -> dict[str, str]:
        """`ok`, or `degraded` while a stream has a problem. It needs no token."""
        return {"status": "degraded" if any(stream.problem for stream in registry) else "ok"}

    @app.get("/metrics", response_class=Response)
    def show_metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)

    @app.post("/session", status_code=204)
    def open_session(request: Request, response: Response) -> None:
        """Trade the token for a cookie, as the page does."""
        if token:
            secure = request.url.scheme == "https"
            response.set_cookie(
                COOKIE, session_of(token), _SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
            )

    return app
