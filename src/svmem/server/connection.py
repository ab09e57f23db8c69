"""A client's connection. One that is doing no admitted work cannot keep others out."""

import asyncio
import socket
from contextlib import suppress

from uvicorn.protocols.http.h11_impl import H11Protocol

from svmem.limits import MAX_CONNECTIONS
from svmem.server.guard import ADMITTED

_LONGEST_WAIT_FOR_A_REQUEST_SECONDS = 20
_GRACE_SECONDS = 2


class Connection(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        with suppress(OSError):  # or a response's body waits 40 ms for its head to be acknowledged
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._has_been_admitted = False
        self._start_waiting()
        if len(self.connections) >= MAX_CONNECTIONS:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._has_been_admitted |= ADMITTED in self.scope
        self._deadline.cancel()
        self._start_waiting()
        super().on_response_complete()

    def shutdown(self) -> None:
        """A request that outlasts the server then ends as if its client had gone."""
        super().shutdown()
        self.loop.call_later(_GRACE_SECONDS, self.transport.abort)

    @property
    def _is_at_work(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete and ADMITTED in self.scope

    def _start_waiting(self) -> None:
        self._deadline = self.loop.call_later(_LONGEST_WAIT_FOR_A_REQUEST_SECONDS, self._give_up)

    def _give_up(self) -> None:
        if not self._is_at_work:
            self.transport.close()

    def _make_room(self) -> None:
        """Strangers go first, and of them the one that has waited longest."""
        idle = [one for one in self.connections if isinstance(one, Connection) and not (one is self or one._is_at_work)]
        if idle:
            leaving = min(idle, key=lambda one: (one._has_been_admitted, one._deadline.when()))
            self.connections.discard(leaving)
            leaving.transport.abort()
