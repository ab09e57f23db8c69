"""One named stream: its memory, its folder, and the thread that watches its source."""

import io
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from PIL import Image

from svmem.common.images import UNREADABLE
from svmem.common.timecode import parse_horizon
from svmem.errors import InputError, StoreError, SvmemError, VideoError
from svmem.limits import MAX_UPLOAD_PIXELS
from svmem.memory import store
from svmem.memory.opening import open_memory
from svmem.memory.recorder import Recorder
from svmem.server.refusal import Refusal
from svmem.service.config import StreamConfig
from svmem.sources import Sampling, Source
from svmem.sources.address import Address
from svmem.sources.live import retry_delays
from svmem.sources.trust import Trust

_QUIET_AFTER_SECONDS = 15


class Stream:
    def __init__(
        self, name: str, config: StreamConfig, address: Address | None, folder: Path | None, device: str
    ) -> None:
        self.name, self.address = name, address
        saved = folder if folder and store.is_memory(folder) else None
        self.memory = open_memory(saved, config.capacity, config.selector, config.encoder, device)
        self.memory.retain(fade=config.fade, horizon=parse_horizon(config.horizon))
        self.closed = threading.Event()
        self._config, self._folder = config, folder
        self._sampling = Sampling(self.memory.settings.fps if config.fps is None else config.fps)
        self._seen_at_start = self.memory.seen
        self._pushing = threading.Lock()
        self._watcher: threading.Thread | None = None
        if self.address and not self.address.is_remote:
            self._open(self.address)  # a missing file is an error now, whereas a camera may come up later
        if config.trust_cert:
            Trust.from_file(config.trust_cert)
        self._resources = ExitStack()
        self._recorder = self._resources.enter_context(Recorder(self.memory, folder))
        if self.address:
            self._watcher = threading.Thread(target=self._watch, args=(self.address,), name=name, daemon=True)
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
        quiet = newest is None or self.memory.now - newest.time > _QUIET_AFTER_SECONDS + 1 / self._sampling.fps
        return "waiting" if quiet else "watching"

    def push(self, image: Image.Image, stream_time: float | None) -> bool | None:
        """Whether the frame was kept; None if it was passed over, as its interval has a sample already."""
        if self.address:
            raise Refusal(409, f"{self.name} watches a source of its own, and takes no pushed frames")
        with self._pushing:
            if self.closed.is_set():
                raise Refusal(404, f"{self.name} has been deleted")
            if stream_time is not None:
                return self.memory.add(image, stream_time)
            now, newest = self.memory.now, self.memory.newest
            if newest and newest.clock is None:  # frames with their own times came before
                now = float((self._sampling.interval(now) + 1) / self._sampling.rate)
            elif newest and self._sampling.interval(now) <= self._sampling.interval(newest.time):
                return None
            return self.memory.add(image, now, clock=time.time())

    def close(self) -> None:
        self.closed.set()
        if self._watcher:
            self._watcher.join(timeout=3)  # it may be stuck connecting, and then has no frame to add
        with self._pushing:
            self._resources.close()

    def delete(self) -> None:
        with suppress(StoreError):  # a full disk must not stand in the way of freeing it
            self.close()
        if self._folder:
            store.erase(self._folder)

    def _open(self, address: Address) -> Source:
        config = self._config
        return Source(
            address,
            live=config.live,
            realtime=config.realtime,
            timeout=config.source_timeout,
            trust_cert=config.trust_cert,
        )

    def _watch(self, address: Address) -> None:
        for delay in retry_delays():
            try:
                self.memory.watch(self._open(address), fps=self._sampling.fps, resume=True, stop=self.closed)
                self.memory.health.problem = None
                return
            except SvmemError as error:
                self.memory.health.report(str(error))
                if not (isinstance(error, VideoError) and address.is_remote) or self.closed.wait(delay):
                    return


def decode_upload(data: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG"])
        if image.width * image.height > MAX_UPLOAD_PIXELS:
            raise Image.DecompressionBombError
        image.load()
    except Image.DecompressionBombError:
        raise Refusal(413, f"a frame may have at most {MAX_UPLOAD_PIXELS:,} pixels") from None
    except UNREADABLE:
        raise InputError("the body must be one whole JPEG picture") from None
    return image
