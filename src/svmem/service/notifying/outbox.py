"""The notices that wait for one address, which may be slow or down."""

import threading
import time
import warnings
from collections import deque

from svmem.errors import NotifyWarning
from svmem.limits import MAX_WAITING_NOTICES
from svmem.service.notifying.apprising import Notice, Service

_RETRY_SECONDS = (2.0, 10.0, 60.0)


class Outbox:
    def __init__(self, service: Service) -> None:
        self.problem: str | None = None
        """Until a notice gets through."""
        self._service, self._waiting = service, deque[Notice]()
        self._changed, self._is_closing = threading.Condition(), False
        self._thread = threading.Thread(target=self._run, name="svmem-outbox", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def put(self, notice: Notice) -> None:
        with self._changed:
            if len(self._waiting) == MAX_WAITING_NOTICES:
                self._waiting.popleft()
                self._complain(f"{self._service.name} is too far behind, so its oldest notifications are dropped")
            self._waiting.append(notice)
            self._changed.notify()

    def close(self, drop: bool) -> None:
        """What still waits is tried once, unless it is dropped."""
        with self._changed:
            self._is_closing = True
            if drop:
                self._waiting.clear()
            self._changed.notify()

    def wait(self, deadline: float) -> None:
        self._thread.join(max(0, deadline - time.monotonic()))
        if self._thread.is_alive():
            self._complain(f"{self._service.name} was too slow to be sent its last notifications")

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closing)
                if not self._waiting:
                    return
                notice = self._waiting.popleft()
            if not self._deliver(notice) and self._is_closing:
                return

    def _deliver(self, notice: Notice) -> bool:
        for pause in (*_RETRY_SECONDS, 0):
            if not (cause := self._service.send(notice)):
                self.problem = None
                return True
            self._complain(f"a notification to {self._service.name} failed: {cause}")
            with self._changed:
                if self._changed.wait_for(lambda: self._is_closing, pause):
                    break
        return False

    def _complain(self, problem: str) -> None:
        if problem != self.problem:
            warnings.warn(problem, NotifyWarning, stacklevel=1)
        self.problem = problem
