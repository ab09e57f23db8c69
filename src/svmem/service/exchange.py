"""A question that goes on without its client, and the answer with the very frames that it rests on."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from svmem.asking import Answer, Question
from svmem.asking.conversation import turns_of
from svmem.errors import described
from svmem.frame import Frame
from svmem.limits import MAX_EXCHANGE_SECONDS
from svmem.memory.archive.spool import Spool
from svmem.service.answering import Answerer, Pending
from svmem.service.errors import Abandoned
from svmem.service.stream import Stream

Progress = Literal["queued", "loading", "working", "answered", "cancelled", "failed"]


class Exchange:
    def __init__(self, stream: Stream, question: Question, answerer: Answerer, earlier: Sequence[Exchange]) -> None:
        """Those of the `earlier` that are answered when its turn comes are its history."""
        self.stream, self.question, self._answerer = stream, question, answerer
        self.answer: Answer | None = None
        self.problem: str | None = None
        self.expired_frames = self.revision = 0
        self._pieces: list[str] = []
        self._asked_at, self._made = stream.memory.contents.position.now, time.monotonic()
        self._pending: Pending | None = answerer.submit(
            stream,
            question,
            self._pieces.append,
            lambda: turns_of([(one.question.text, one._reply) for one in earlier if one._reply]),
        )

    @property
    def is_open(self) -> bool:
        return self._pending is not None

    @property
    def ahead(self) -> int:
        return self._answerer.ahead_of(pending) if (pending := self._pending) else 0

    @property
    def progress(self) -> Progress:
        if self.is_open:
            return "queued" if self.ahead else "working" if self._answerer.has_model else "loading"
        return "answered" if self.answer else "failed" if self.problem else "cancelled"

    @property
    def text(self) -> str:
        """So far."""
        return self.answer.text if self.answer else "".join(self._pieces)

    @property
    def frames(self) -> list[Frame]:
        return self.answer.frames if self.answer else []

    @property
    def is_outdated(self) -> bool:
        is_old = time.monotonic() - self._made > MAX_EXCHANGE_SECONDS or self._asked_at < self.stream.oldest_allowed
        return self.stream.closed.is_set() or (is_old and not self.is_open)

    def cancel(self) -> None:
        if self._pending:
            self._answerer.withdraw(self._pending, Abandoned("it was cancelled"))

    def settle(self, spool: Spool) -> bool:
        """Take the outcome if there is one, and let go of the memory as it was. Returns whether there was."""
        if not (self._pending and self._pending.outcome.done()):
            return False
        try:
            answer = self._pending.outcome.result()
            self.answer = replace(answer, frames=[Frame(one.time, spool.keep(one), one.clock) for one in answer.frames])
        except Abandoned:
            pass
        except Exception as error:  # noqa: BLE001 (it is shown in place of the answer)
            self.problem = described(error)
        self._pending = None
        return True

    def expire(self) -> bool:
        """Delete the evidence that has passed the stream's horizon. Returns whether there was any."""
        answer, oldest = self.answer, self.stream.oldest_allowed
        if not (answer and oldest):
            return False
        self.answer = replace(
            answer,
            frames=[frame for frame in answer.frames if frame.time >= oldest],
            transcript=[passage for passage in answer.transcript if passage.start >= oldest],
            quote=answer.quote if answer.quote and answer.quote.start >= oldest else None,
        )
        self.expired_frames += len(answer.frames) - len(self.answer.frames)
        return self.answer != answer

    @property
    def _reply(self) -> str:
        """Also before it has settled. Empty if there is none."""
        pending = self._pending
        if pending and pending.outcome.done() and not pending.outcome.exception():
            return pending.outcome.result().text
        return self.answer.text if self.answer else ""
