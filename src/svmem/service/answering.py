"""The queue of questions in front of the one VideoLLM."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from svmem.asking import Answer, Question, answer, check_askable, evidence_for
from svmem.common.priority import yield_to_watching
from svmem.errors import SvmemError
from svmem.limits import MAX_WAITING_QUESTIONS
from svmem.memory.snapshot import Snapshot
from svmem.models.vlm.base import OnText, Turn, VideoLLM
from svmem.service.errors import NoSuchStream, QueueFull
from svmem.service.follow_up import FollowUp
from svmem.service.stream import Stream

_TICK_SECONDS = 0.2

History = Callable[[], Sequence[Turn]]


@dataclass(eq=False)
class Pending:
    """A question that has been taken, with the memory as it was then."""

    stream: Stream
    question: Question
    snapshot: Snapshot
    on_text: OnText | None
    history: History | None
    """In place of the question's own, for answers that are themselves still to come."""
    outcome: Future[Answer] = field(default_factory=Future)
    withdrawn: threading.Event = field(default_factory=threading.Event)


class Answerer:
    def __init__(self, load: Callable[[], VideoLLM], max_images: int | None = None) -> None:
        """The model loads with the first question."""
        self.outcomes: Counter[str] = Counter(answered=0, failed=0, refused=0, withdrawn=0)
        self._load, self._loading, self._max_images = cache(load), threading.Lock(), max_images
        self.has_model = False
        self._waiting: deque[Pending] = deque()
        self._running: Pending | None = None
        self._expected: FollowUp | None = None
        self._is_reading_ahead, self._no_time_to_spare = False, threading.Event()
        self._changed = threading.Condition()
        threading.Thread(target=self._work, name="svmem-answerer", daemon=True).start()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._waiting)

    def model(self) -> VideoLLM:
        with self._loading:
            model, self.has_model = self._load(), True
            return model

    def ahead_of(self, pending: Pending) -> int:
        """How many questions are answered first."""
        with self._changed:
            return self._waiting.index(pending) + bool(self._running) if pending in self._waiting else 0

    def submit(
        self, stream: Stream, question: Question, on_text: OnText | None = None, history: History | None = None
    ) -> Pending:
        check_askable(question, snapshot := stream.memory.contents.snapshot())
        pending = Pending(stream, replace(question, max_images=self._max_images), snapshot, on_text, history)
        pending.outcome.set_running_or_notify_cancel()  # it ends only here, by an answer or by `withdraw`
        with self._changed:
            if stream.closed.is_set():
                raise NoSuchStream(f"{stream.name} has been deleted")
            if len(self._waiting) >= MAX_WAITING_QUESTIONS:
                self.outcomes["refused"] += 1
                raise QueueFull(f"{MAX_WAITING_QUESTIONS} questions are waiting already; try again shortly")
            self._waiting.append(pending)
            self._no_time_to_spare.set()
            self._changed.notify()
        return pending

    def withdraw(self, pending: Pending, reason: SvmemError) -> None:
        """It leaves the queue or, if the model has it, is stopped at the model's next word."""
        with self._changed:
            pending.withdrawn.set()
            if pending in self._waiting:
                self._waiting.remove(pending)
            self._end(pending, reason, "withdrawn")

    def withdraw_about(self, stream: Stream) -> None:
        with self._changed:
            for pending in [*self._waiting, self._running]:
                if pending and pending.stream is stream:
                    self.withdraw(pending, NoSuchStream(f"{stream.name} has been deleted"))

    def close(self) -> bool:
        """Returns whether a model may still be running."""
        with self._changed:
            self._expected = None
            self._no_time_to_spare.set()
            return self.is_busy or self._is_reading_ahead

    def _work(self) -> None:
        yield_to_watching()
        while True:
            self._take_a_turn()

    def _take_a_turn(self) -> None:
        with self._changed:
            self._running, self._is_reading_ahead = None, False
            self._changed.wait_for(lambda: self._waiting, _TICK_SECONDS if self._expected else None)
            if self._expected and not self._expected.is_likely:
                self._expected = None
            self._running, expected = self._waiting.popleft() if self._waiting else None, self._expected
            self._is_reading_ahead = not self._running and bool(expected)
            self._no_time_to_spare.clear()
        if self._running:
            self._answer(self._running)
        elif expected:
            with suppress(Exception):  # the question itself would meet the fault again, and report it
                expected.read_ahead(self.model(), self._no_time_to_spare)

    def _answer(self, pending: Pending) -> None:
        try:
            model, question, contents = self.model(), pending.question, pending.stream.memory.contents
            question = replace(question, history=pending.history()) if pending.history else question
            evidence = evidence_for(model, question, contents, pending.snapshot, pending.withdrawn)
            given = answer(question, evidence, model, pending.on_text, pending.withdrawn)
        except Exception as error:  # noqa: BLE001 (raised again for the one who asked)
            self._end(pending, error, "failed")
        else:
            self._expected = FollowUp(pending.stream, question) if model.frames_at_ease else None
            self._end(pending, given, "answered")

    def _end(self, pending: Pending, result: Answer | Exception, counted_as: str) -> None:
        with self._changed:
            if pending.outcome.done():
                return
            self.outcomes[counted_as] += 1
            if isinstance(result, Exception):
                pending.outcome.set_exception(result)
            else:
                pending.outcome.set_result(result)
