"""Stopping between two frames, so that what has been watched can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Interruption(threading.Event):
    exit_code = 0


@contextmanager
def deferred_interrupts() -> Iterator[Interruption]:
    """The first Ctrl-C or SIGTERM sets the event; a second one acts as usual."""
    interruption = Interruption()

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def handle(number: int, _: object) -> None:
        interruption.exit_code = 128 + number
        interruption.set()
        restore()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield interruption
    finally:
        restore()
