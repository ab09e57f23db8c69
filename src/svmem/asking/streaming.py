"""An answer that is worked out on a thread of its own, for a loop that has other things to do."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from svmem.asking.answering import Answer
from svmem.models.vlm.base import OnText


class AnswerStream:
    """Its pieces, for `for` or `async for`. Leaving the loop early stops the model."""

    def __init__(self, work: Callable[[OnText, threading.Event], Answer]) -> None:
        self._pieces: SimpleQueue[str | None] = SimpleQueue()
        self._stop, worker = threading.Event(), ThreadPoolExecutor(1, "svmem-answer")
        self._outcome = worker.submit(work, self._pieces.put, self._stop)
        self._outcome.add_done_callback(lambda _: self._pieces.put(None))
        worker.shutdown(wait=False)

    @property
    def answer(self) -> Answer:
        """The whole, once it is written."""
        return self._outcome.result()

    def __iter__(self) -> Iterator[str]:
        try:
            while (piece := self._next()) is not None:
                yield piece
        finally:
            self._stop.set()

    async def __aiter__(self) -> AsyncIterator[str]:
        try:
            while (piece := await asyncio.to_thread(self._next)) is not None:
                yield piece
        finally:
            self._stop.set()

    def _next(self) -> str | None:
        if (piece := self._pieces.get()) is None:
            self._pieces.put(None)  # for a second loop
            self._outcome.result()
        return piece
