"""A question is often followed by another like it, so for a while the model keeps up with that stream's frames."""

import threading
import time

from svmem.asking import Question, check_askable, gather_evidence, read_ahead
from svmem.models.vlm.base import VideoLLM
from svmem.service.stream import Stream

_LIKELY_SECONDS = 60.0


class FollowUp:
    def __init__(self, stream: Stream, question: Question) -> None:
        self._stream, self._question = stream, question
        self._end, self._seen = time.monotonic() + _LIKELY_SECONDS, -1
        self._times: list[float] = []

    @property
    def is_likely(self) -> bool:
        return time.monotonic() < self._end and not self._stream.closed.is_set()

    def read_ahead(self, model: VideoLLM, stop: threading.Event) -> None:
        """But for the newest frame, which will be another by then."""
        memory = self._stream.memory
        if self._seen != (seen := memory.seen):
            self._seen, snapshot = seen, memory.contents.snapshot()
            check_askable(self._question, snapshot)
            evidence = gather_evidence(self._question.put_to(model), memory.contents, snapshot, stop)
            lasting = [frame for frame in evidence.frames if frame.time != snapshot.position.time]
            if self._times != (times := [frame.time for frame in lasting]):
                self._times = times
                read_ahead(self._question, lasting, model, stop)
