"""Running a producer on its own thread, a bounded way ahead of its consumer."""

import queue
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
_POLL_SECONDS = 0.1


def prefetched_batches(
    items: Iterable[T], size: int, stop: threading.Event | None = None
) -> Generator[list[T], None, None]:
    """Up to `size` items at a time: whatever is ready, so a slow producer is never waited for.

    The producer's error is raised after all that it made before it. Setting `stop` ends the
    batches, even while the producer is stuck.
    """
    ready: queue.Queue[T] = queue.Queue(size)
    abandoned = threading.Event()
    failures: list[BaseException] = []
    end = object()

    def offer(item: T) -> bool:
        while not abandoned.is_set():
            with suppress(queue.Full):
                ready.put(item, timeout=_POLL_SECONDS)
                return True
        return False

    def produce() -> None:
        try:
            all(map(offer, items))
        except BaseException as error:  # noqa: BLE001 (raised again on the consumer's thread)
            failures.append(error)
        offer(end)  # type: ignore[arg-type]

    producer = threading.Thread(target=produce, name="svmem-prefetch", daemon=True)
    producer.start()
    try:
        while not (stop and stop.is_set()):
            batch = []
            with suppress(queue.Empty):
                batch.append(ready.get(timeout=_POLL_SECONDS))
                while len(batch) < size:
                    batch.append(ready.get_nowait())
            finished = bool(batch) and batch[-1] is end
            if batch := batch[:-1] if finished else batch:
                yield batch
            if finished and failures:
                raise failures[0]
            if finished:
                return
    finally:
        abandoned.set()
        producer.join(timeout=2)
