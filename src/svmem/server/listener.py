"""Listening on an address, which needs a token unless it is loopback."""

import os
import socket
import ssl
import threading
from pathlib import Path

import uvicorn

from svmem.errors import InputError
from svmem.limits import MAX_CONNECTIONS
from svmem.server.app import create_app
from svmem.server.connection import Connection
from svmem.server.guard import is_loopback
from svmem.service.registry import Registry

TOKEN_VARIABLE = "SVMEM_TOKEN"


class Listener:
    """Takes the port and checks the certificate at once, before any stream is opened."""

    def __init__(self, host: str, port: int, certificate: Path | None, key: Path | None) -> None:
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
        if not self._token and not is_loopback(host):
            raise InputError(f"listening on {host!r} lets others in, so it needs a token; set {TOKEN_VARIABLE}")
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise InputError(f"{TOKEN_VARIABLE} must be printable ASCII, as it travels in a header")
        if key and not certificate:
            raise InputError("--tls-key needs --tls-cert")
        self._certificate, self._key = certificate, key
        try:
            if certificate:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
        except OSError as error:
            raise InputError(f"cannot use the certificate {certificate} and its key ({error.strerror})") from None
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None
        shown = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if certificate else 'http'}://{shown}:{self._socket.getsockname()[1]}"

    def serve(self, registry: Registry, stop: threading.Event) -> None:
        """Until Ctrl-C or SIGTERM. `stop` carries one that came before uvicorn was listening for it."""

        async def check_stop() -> None:
            server.should_exit |= stop.is_set()

        config = uvicorn.Config(
            create_app(registry, self._token, lambda: server.should_exit),
            ssl_certfile=self._certificate,
            ssl_keyfile=self._key,
            log_level="error",
            http=Connection,
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=3,
            callback_notify=check_stop,
            timeout_notify=0,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        server.run([self._socket])
