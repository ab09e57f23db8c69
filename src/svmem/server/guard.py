"""What every request must pass: host, origin and token."""

import hmac
import ipaddress
from asyncio import CancelledError
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from svmem.server.pages import PAGE_PATHS, POLICY
from svmem.server.refusal import Refusal
from svmem.server.sessions import Sessions

ADMITTED = "svmem.admitted"
"""In the scope of a request that has passed, and needed to."""
_PUBLIC = {"/health", *PAGE_PATHS}
_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or a deleted frame would live on in the browser's cache
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, sessions: Sessions | None) -> None:
        self._app, self._token, self._sessions = app, token, sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Content-Security-Policy", POLICY)
            await send(message)

        refusal = self._refusal(Request(scope))
        if not refusal and scope["path"] not in _PUBLIC:
            scope[ADMITTED] = True
        with suppress(CancelledError):  # only a stop cancels a request, and uvicorn would print a traceback
            await (refusal.response() if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Refusal | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        # Another site can point a name of its own at this machine. With a token, that gains it nothing.
        if not self._token and not is_loopback(_hostname(host)):
            return Refusal(403, "without a token, this server answers only to localhost")
        if path in PAGE_PATHS and request.method == "GET":  # the page must load, to say what else is refused
            return None
        foreign = headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}")
        if foreign or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return Refusal(403, "requests from other web sites are not allowed; a proxy must pass on the Host header")
        if self._token and path not in _PUBLIC and not self._is_authorised(request, self._token):
            return Refusal(401, "send the server's token as Authorization: Bearer TOKEN")
        return None

    def _is_authorised(self, request: Request, token: str) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return hmac.compare_digest(bearer.encode(), token.encode())
        is_signing_in = (request.method, request.scope["path"]) == ("POST", "/session")  # or a cookie would never end
        return bool(self._sessions and not is_signing_in and self._sessions.admits(request))


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
