"""The application: its routes behind the guard."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from svmem.errors import SvmemError
from svmem.server.bodies import BodyLimits
from svmem.server.guard import Guard
from svmem.server.metrics import create_metrics
from svmem.server.pages import add_pages
from svmem.server.refusal import DESCRIBED_REFUSALS, Refusal
from svmem.server.routes import browsing, conversations, events, feeding, general, questions, streams
from svmem.server.sessions import Sessions
from svmem.server.v1.routes import openai_routes
from svmem.service.registry import Registry

# This only describes the token. The guard checks it.
_BEARER = HTTPBearer(scheme_name="token", description="The server's `SVMEM_TOKEN`, if it has one.", auto_error=False)


def create_app(registry: Registry, token: str | None, is_stopping: Callable[[], bool]) -> FastAPI:
    app = FastAPI(
        title="svmem",
        summary="Bounded memories of videos and live streams, to search and to ask.",
        version=version("svmem"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.registry, app.state.is_stopping = registry, is_stopping
    app.state.metrics, app.state.sessions = create_metrics(registry), Sessions(token) if token else None
    app.add_middleware(BodyLimits)
    app.add_middleware(Guard, token=token, sessions=app.state.sessions)
    for kind in (Exception, SvmemError, OSError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, lambda _, error: Refusal.of(error).response())
    routers = [module.router for module in (streams, feeding, questions, browsing, events, conversations)]
    for router in (*routers, openai_routes(registry), general.router):
        app.include_router(router, dependencies=[Depends(_BEARER)], responses=DESCRIBED_REFUSALS)
    add_pages(app)
    return app
