"""Running a producer on its own thread, a bounded way ahead of its consumer."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from contextvars import copy_context

_POLL_SECONDS = 0.2
_STALE_SECONDS = 2.0
_MOST_WAITING = 32


def prefetched_batches[T](
    items: Generator[T],
    size: Callable[[T], int],
    stop: threading.Event | None = None,
    on_drop: Callable[[int], None] | None = None,
    perishes: Callable[[T], bool] = lambda item: True,
) -> Generator[list[T]]:
    """Whatever is ready, so a slow producer is never waited for. `size` says how many like one item make a batch.

    With `on_drop`, the producer never waits either: items that perish are dropped once stale, and counted.
    The producer's error is raised after all that it made before it. Setting `stop` ends the
    batches, even while the producer is stuck.
    """
    ready: deque[tuple[float, T]] = deque()
    changed = threading.Condition()
    failures: list[BaseException] = []
    finished = abandoned = False

    def batch_size() -> int:
        return size(ready[-1][1]) if ready else 1

    def drop_stale() -> None:
        while on_drop and len(ready) > 1 and perishes(ready[0][1]):
            if len(ready) <= _MOST_WAITING and time.monotonic() - ready[0][0] < _STALE_SECONDS:
                break
            ready.popleft()
            on_drop(1)

    def produce() -> None:
        nonlocal finished
        try:
            with closing(items):  # here, as closing a source may block
                for item in items:
                    with changed:
                        if not (on_drop and perishes(item)):
                            changed.wait_for(lambda: abandoned or len(ready) < batch_size())
                        if abandoned:
                            break
                        ready.append((time.monotonic(), item))
                        drop_stale()
                        changed.notify_all()
        except BaseException as error:  # noqa: BLE001 (raised again on the consumer's thread)
            failures.append(error)
        with changed:
            finished = True
            changed.notify_all()

    producer = threading.Thread(target=copy_context().run, args=[produce], name="svmem-prefetch", daemon=True)
    producer.start()
    try:
        while not (stop and stop.is_set()):
            with changed:
                changed.wait_for(lambda: ready or finished, _POLL_SECONDS)
                drop_stale()
                batch = [ready.popleft()[1] for _ in range(min(batch_size(), len(ready)))]
                exhausted = finished and not batch
                changed.notify_all()
            if exhausted and failures:
                raise failures[0]
            if exhausted:
                return
            if batch:
                yield batch
    finally:
        with changed:
            abandoned = True
            changed.notify_all()
        producer.join(timeout=2)
