"""One named stream: its memory, its folder, and the thread that watches its source."""

import secrets
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from svmem.common.instant import Instant
from svmem.errors import InputError, NotifyWarning, SelectorError, SvmemError, VideoWarning, described
from svmem.frame import Frame, Picture
from svmem.memory import Memory, Recorder, Settings, store
from svmem.memory.hearing import LEAVING_SECONDS
from svmem.models.vlm import VideoLLM
from svmem.service.config import StreamConfig
from svmem.service.errors import Conflict, NoSuchStream
from svmem.sources import Sampling, Source
from svmem.sources.address import Address
from svmem.sources.flaws import noting_flaws
from svmem.sources.soundtrack import given_subtitles

if TYPE_CHECKING:
    from svmem.service.notifying.notifier import Notifier

_QUIET_AFTER_SECONDS = 15

Condition = Literal["connecting", "watching", "waiting", "reconnecting", "ended", "failed"]


class Stream:
    def __init__(self, name: str, memory: Memory, folder: Path | None, fps: float) -> None:
        """It does nothing until it is started."""
        self.name, self.memory = name, memory
        self.id = secrets.token_hex(8)
        """It tells this stream from an earlier one of its name."""
        self.address: Address | None = None
        self._flaws: list[str] = []
        self.closed = threading.Event()
        self._folder, self._sampling = folder, Sampling(fps)
        self._seen_at_start = memory.seen
        self._failure: str | None = None
        self._pushing = threading.Lock()
        self._watcher: threading.Thread | None = None
        self._recorder: Recorder | None = None
        self.notifier: Notifier | None = None
        self._resources = ExitStack()

    @classmethod
    def start(
        cls,
        name: str,
        config: StreamConfig,
        address: Address | None,
        folder: Path | None,
        device: str,
        model: Callable[[], VideoLLM],
    ) -> Stream:
        memory = Memory.open(folder, config, device)
        stream = cls(name, memory, folder, memory.settings.changed_by(config, "fps").fps)
        if address:  # a missing file is an error now, whereas a camera may come up later
            options = config.model_dump(include={"live", "realtime", "keyframes", "trust_cert"})
            with noting_flaws(stream._flaws):
                source = Source(address, timeout=config.source_timeout, wait=True, **options)
            given_subtitles(config.subtitles)
            stream.address = address
            stream._watcher = threading.Thread(target=stream._watch, args=(source, config), name=name, daemon=True)
        with ExitStack() as resources:  # the folder is saved before the last notifications are waited for
            if config.notify and (memory.settings.archive or address or "archive" in config.given()):
                from svmem.service.notifying.notifier import Notifier

                stream.notifier = resources.enter_context(Notifier(name, memory.contents, config.notify, model))
            elif config.notify:
                warnings.warn(f"{name} has no archive, and so no events to notify of", NotifyWarning, stacklevel=1)
            stream._recorder = resources.enter_context(Recorder(memory, folder))
            stream._resources = resources.pop_all()
        if stream._watcher:
            stream._watcher.start()
        return stream

    @classmethod
    def unopened(cls, name: str, folder: Path | None, error: SvmemError) -> Stream:
        """It shows why, and guards the folder until that is mended or the stream is deleted."""
        stream = cls(name, Memory.open(None, Settings(selector="fifo", archive=0)), folder, 1)
        stream._fail(error)
        return stream

    @property
    def source_name(self) -> str | None:
        if self.address is None:
            return None
        return Path(self.address.name).name if self.address.path else self.address.name

    @property
    def upload(self) -> Path | None:
        """Its video, if a client sent that."""
        return self.address.path if self.address and self.address.is_sealed else None

    @property
    def oldest_allowed(self) -> float:
        """What is from before this time has passed the horizon."""
        horizon = self.memory.settings.horizon
        return max(0, self.memory.contents.position.now - horizon) if horizon else 0

    @property
    def flaws(self) -> list[str]:
        """What its user should know, though it goes on."""
        recordings = len(self.memory.contents.position.bookmarks) if self.address else 0
        mixed = f"its saved memory holds {recordings} recordings, one after another; delete the stream to start afresh"
        return self._flaws + [mixed] * (recordings > 1)

    @property
    def problem(self) -> str | None:
        health, of_saving = self.memory.health, self._recorder.problem if self._recorder else None
        of_notifying = self.notifier.problem if self.notifier else None
        return self._failure or health.problem or of_saving or health.speech_problem or of_notifying

    @property
    def state(self) -> Condition:
        has_ended = self._watcher and not self._watcher.is_alive()
        if self._failure or (self._recorder and self._recorder.has_failed):
            return "failed"
        if has_ended:
            return "ended"
        if self.memory.health.problem:
            return "reconnecting"
        if self.memory.seen == self._seen_at_start:
            return "connecting" if self._watcher else "waiting"
        taken = self.memory.contents.position.taken
        return "waiting" if taken and taken.age > _QUIET_AFTER_SECONDS + 1 / self._sampling.fps else "watching"

    def push(self, picture: Picture, time: float | None = None, clock: float | None = None) -> bool | None:
        """Whether the frame was kept; None if it was passed over, as its interval has a sample already."""
        if self.address:
            raise Conflict(f"{self.name} watches a source of its own, and takes no pushed frames")
        if not self._recorder:
            raise Conflict(f"{self.name} takes no frames: {self._failure}")
        with self._pushing:
            if self.closed.is_set():
                raise NoSuchStream(f"{self.name} has been deleted")
            arrived = Instant.ago()
            if time is None:
                time, clock = self._live_time(), arrived.clock if clock is None else clock
            return None if time is None else self._add(Frame.of(time, picture, clock), arrived)

    def close(self) -> None:
        self._stop()
        self._resources.close()

    def delete(self) -> None:
        self._stop()
        self._discard_upload()
        if self.notifier:
            self.notifier.drop()
        if self._recorder:
            self._recorder.erase()
        elif self._folder:
            store.erase(self._folder)

    def _live_time(self) -> float | None:
        """None while the last live frame's interval lasts."""
        position, newest, sampling = self.memory.contents.position, self.memory.newest, self._sampling
        now = position.now
        if position.time is None or sampling.interval(now) > sampling.interval(position.time):
            return now
        if newest and newest.clock is not None:
            return None
        return float((sampling.interval(position.time) + 1) / sampling.rate)

    def _add(self, frame: Frame, arrived: Instant) -> bool:
        try:
            kept = self.memory.add_frame(frame, arrived)
        except Exception as error:
            if isinstance(error, SelectorError) or not isinstance(error, InputError):  # or the fault is the client's
                self._fail(error)
            raise
        self._failure = None
        return kept

    def _watch(self, source: Source, config: StreamConfig) -> None:
        hearing = {"subtitles": config.subtitles, **config.given("speech")}
        try:
            with noting_flaws(self._flaws):
                self.memory.watch(source, fps=self._sampling.fps, resume=True, stop=self.closed, **hearing)
            if self.upload and self._recorder and not self.closed.is_set():
                self._recorder.save_now()
        except Exception as error:  # noqa: BLE001 (the other streams go on)
            self._fail(error)
        if not self.closed.is_set():
            self._discard_upload()

    def _discard_upload(self) -> None:
        if self.upload:
            self.upload.unlink(missing_ok=True)

    def _fail(self, error: Exception) -> None:
        if (failure := described(error)) != self._failure:
            self._failure = failure
            warnings.warn(f"{self.name}: {failure}", VideoWarning, stacklevel=1)

    def _stop(self) -> None:
        with self._pushing:
            self.closed.set()
        if self._watcher:
            self._watcher.join(timeout=3)  # it may be stuck connecting, and then has no frame to add
            self._watcher.join(LEAVING_SECONDS * self.memory.health.is_listening)
