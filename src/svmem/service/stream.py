"""One named stream: its memory, its folder, and the thread that watches its source."""

import threading
import time
from contextlib import ExitStack
from pathlib import Path

from PIL import Image

from svmem.errors import SvmemError
from svmem.memory import Memory, Recorder
from svmem.service.config import StreamConfig
from svmem.service.errors import Conflict, NoSuchStream
from svmem.sources import Sampling, Source
from svmem.sources.address import Address

_QUIET_AFTER_SECONDS = 15


class Stream:
    def __init__(
        self, name: str, config: StreamConfig, address: Address | None, folder: Path | None, device: str
    ) -> None:
        self.name, self.address = name, address
        self.memory = Memory.open(folder, config, device)
        self.closed = threading.Event()
        self._sampling = Sampling(self.memory.settings.changed_by(config, "fps").fps)
        self._seen_at_start = self.memory.seen
        self._pushing = threading.Lock()
        self._watcher: threading.Thread | None = None
        if address:  # a missing file is an error now, whereas a camera may come up later
            source = Source(
                address,
                live=config.live,
                realtime=config.realtime,
                timeout=config.source_timeout,
                trust_cert=config.trust_cert,
                wait=True,
            )
            self._watcher = threading.Thread(target=self._watch, args=(source,), name=name, daemon=True)
        self._resources = ExitStack()
        self._recorder = self._resources.enter_context(Recorder(self.memory, folder))
        if self._watcher:
            self._watcher.start()

    @property
    def source_name(self) -> str | None:
        if self.address is None:
            return None
        return Path(self.address.name).name if self.address.path else self.address.name

    @property
    def problem(self) -> str | None:
        return self.memory.health.problem or self._recorder.problem

    @property
    def state(self) -> str:
        if self._watcher and not self._watcher.is_alive():
            return "failed" if self.memory.health.problem else "ended"
        if self.memory.health.problem:
            return "reconnecting"
        if self.memory.seen == self._seen_at_start:
            return "connecting" if self._watcher else "waiting"
        newest = self.memory.newest
        quiet = (
            newest is None
            or self.memory.contents.position.now - newest.time > _QUIET_AFTER_SECONDS + 1 / self._sampling.fps
        )
        return "waiting" if quiet else "watching"

    def push(self, image: Image.Image, stream_time: float | None) -> bool | None:
        """Whether the frame was kept; None if it was passed over, as its interval has a sample already."""
        if self.address:
            raise Conflict(f"{self.name} watches a source of its own, and takes no pushed frames")
        with self._pushing:
            if self.closed.is_set():
                raise NoSuchStream(f"{self.name} has been deleted")
            if stream_time is not None:
                return self.memory.add(image, stream_time)
            now, newest = self.memory.contents.position.now, self.memory.newest
            if newest and newest.clock is None:  # frames with their own times came before
                now = float((self._sampling.interval(now) + 1) / self._sampling.rate)
            elif newest and self._sampling.interval(now) <= self._sampling.interval(newest.time):
                return None
            return self.memory.add(image, now, clock=time.time())

    def close(self) -> None:
        self._stop()
        self._resources.close()

    def delete(self) -> None:
        self._stop()
        self._recorder.erase()

    def _stop(self) -> None:
        with self._pushing:
            self.closed.set()
        if self._watcher:
            self._watcher.join(timeout=3)  # it may be stuck connecting, and then has no frame to add

    def _watch(self, source: Source) -> None:
        try:
            self.memory.watch(source, fps=self._sampling.fps, resume=True, stop=self.closed)
        except SvmemError as error:
            self.memory.health.report(str(error))
