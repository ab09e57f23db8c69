"""The queue of questions in front of the one VideoLLM."""

import os
import queue
import sys
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache

from svmem.asking import Answer, Question, answer, gather_evidence
from svmem.limits import MAX_WAITING_QUESTIONS
from svmem.memory import Memory
from svmem.models.vlm import VideoLLM
from svmem.service.errors import QueueFull

_NICENESS = 10


class Answerer:
    def __init__(self, load: Callable[[], VideoLLM], max_images: int | None = None) -> None:
        """The model loads with the first question."""
        self.outcomes: Counter[str] = Counter(answered=0, failed=0, refused=0)
        self._load, self._max_images = cache(load), max_images
        self._jobs: queue.Queue[tuple[Future[Answer], Callable[[], Answer]]] = queue.Queue(MAX_WAITING_QUESTIONS)
        threading.Thread(target=self._work, name="svmem-answerer", daemon=True).start()

    @property
    def waiting(self) -> int:
        return self._jobs.qsize()

    @property
    def is_busy(self) -> bool:
        return self._jobs.unfinished_tasks > 0

    def submit(
        self, memory: Memory, question: str, max_tokens: int, on_text: Callable[[str], object] | None = None
    ) -> Future[Answer]:
        """The question is about the memory as it is now, however long it waits."""
        asked, evidence = Question(question, self._max_images, max_tokens), gather_evidence(memory)
        future: Future[Answer] = Future()
        try:
            self._jobs.put_nowait((future, lambda: answer(asked, evidence, self._load(), on_text)))
        except queue.Full:
            self.outcomes["refused"] += 1
            raise QueueFull(f"{MAX_WAITING_QUESTIONS} questions are waiting already; try again shortly") from None
        return future

    def _work(self) -> None:
        if sys.platform == "linux":  # where this affects only this thread and its own, so that watching comes first
            os.nice(_NICENESS)
        while True:
            self._run(*self._jobs.get())
            self._jobs.task_done()

    def _run(self, future: Future[Answer], answer: Callable[[], Answer]) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(answer())
        except Exception as error:  # noqa: BLE001 (raised again for the one who asked)
            future.set_exception(error)
        self.outcomes["failed" if future.exception() else "answered"] += 1
