"""A question is often followed by another like it, so for a while the model keeps up with that stream's frames."""

import threading
import time

from svmem.asking import Question, gather_evidence, read_ahead
from svmem.models.vlm.base import VideoLLM
from svmem.service.stream import Stream

_LIKELY_SECONDS = 60.0


class FollowUp:
    def __init__(self, stream: Stream, question: Question) -> None:
        self._stream, self._question = stream, question
        self._end, self._seen = time.monotonic() + _LIKELY_SECONDS, -1

    @property
    def is_likely(self) -> bool:
        return time.monotonic() < self._end and not self._stream.closed.is_set()

    def read_ahead(self, model: VideoLLM, stop: threading.Event) -> None:
        memory = self._stream.memory
        if self._seen != (seen := memory.seen):
            self._seen, snapshot = seen, memory.contents.snapshot()
            evidence = gather_evidence(self._question, memory.contents, snapshot, stop)
            read_ahead(self._question, evidence, snapshot.newest, model, stop)
