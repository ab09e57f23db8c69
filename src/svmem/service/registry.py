"""The streams that a server holds."""

import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from svmem.asking import Hit, search
from svmem.errors import FolderInUse, StoreError, StoreWarning, SvmemError
from svmem.limits import MAX_SEARCHES, MAX_STREAMS
from svmem.memory import store
from svmem.service.answering import Answerer
from svmem.service.config import StreamConfig, addresses_of, check_name, free_name, is_name
from svmem.service.conversations import Conversations
from svmem.service.errors import Conflict, NoSuchStream, QueueFull
from svmem.service.inbox import Inbox, title_of
from svmem.service.stream import Stream
from svmem.sources.address import Address


class Registry:
    def __init__(self, folder: Path | None, defaults: StreamConfig, device: str, answerer: Answerer) -> None:
        self.answerer, self.conversations, self.inbox = answerer, Conversations(answerer), Inbox(folder)
        self.saves = folder is not None
        self._folder, self._defaults, self._device = folder, defaults, device
        self._as_saved = StreamConfig(**defaults.given("fps", "notify"))
        """The defaults are for new memories: a horizon among them would cut saved ones that nobody named."""
        self._configured: Mapping[str, StreamConfig] = {}
        self._streams: dict[str, Stream] = {}
        self._lock, self._searches = threading.Lock(), threading.Semaphore(MAX_SEARCHES)

    def start(self, configured: Mapping[str, StreamConfig]) -> None:
        """Open the configured streams, and the other memories in the folder with the settings that they have."""
        self._configured, addresses = configured, addresses_of(configured)
        for name, config in configured.items():
            self._add(name, config, addresses.get(name), survives=StoreError)
        for name, address in self.inbox.left_over().items():
            try:
                self._add_upload(name, address, self._as_saved if self._is_saved(name) else self._defaults)
            except SvmemError as error:
                warnings.warn(f"the rest of the video {name} is not watched: {error}", StoreWarning, stacklevel=1)
        for path in sorted(self._folder.glob("*")) if self._folder else ():
            if path.name not in self._streams and is_name(path.name) and store.is_memory(path):
                try:
                    self._add(path.name, self._as_saved, survives=SvmemError)
                except (Conflict, FolderInUse) as error:
                    warnings.warn(f"{path} is left out: {error}", StoreWarning, stacklevel=1)

    def __iter__(self) -> Iterator[Stream]:
        return iter(list(self._streams.values()))

    def get(self, name: str) -> Stream:
        check_name(name)
        if (stream := self._streams.get(name)) is None:
            raise NoSuchStream(f"there is no stream named {name}")
        return stream

    def get_or_create(self, name: str) -> Stream:
        """For pushed frames. A configured stream that was deleted starts afresh with its own settings."""
        check_name(name)
        with self._lock:
            if stream := self._streams.get(name):
                return stream
            config = self._configured.get(name, self._defaults)
            if config.source is not None:
                raise Conflict(f"{name} has a source of its own, and takes no pushed frames")
            if name not in self._configured and self._is_saved(name):
                config = self._as_saved
            return self._add(name, config)

    def check_room(self) -> None:
        if len(self._streams) >= MAX_STREAMS:
            raise Conflict(f"a server holds at most {MAX_STREAMS} streams; delete one first")

    def add_video(self, file: IO[bytes], file_name: str) -> Stream:
        """A new stream for what the inbox has received. It never goes on with a memory that is there."""
        title = title_of(file_name)
        with self._lock:
            saved = [path.name for path in self._folder.glob("*")] if self._folder else []
            taken = set(map(str.lower, [*self._streams, *self._configured, *saved]))
            name = free_name(Path(title).stem, lambda name: name.lower() in taken)
            return self._add_upload(name, self.inbox.admit(file, name, title), self._defaults)

    def search(self, stream: Stream, text: str, limit: int, since: str | None, until: str | None) -> list[Hit]:
        """One may have to index a backlog first, so only a few may hold a thread."""
        if not self._searches.acquire(blocking=False):
            raise QueueFull(f"{MAX_SEARCHES} searches are under way already; try again shortly")
        try:
            hits = search([stream.memory], text, limit, since, until, stream.closed)
        finally:
            self._searches.release()
        if stream.closed.is_set():
            raise NoSuchStream(f"{stream.name} has been deleted")
        return hits

    def delete(self, name: str) -> None:
        with self._lock:
            stream = self.get(name)
            stream.closed.set()
            self.answerer.withdraw_about(stream)
            stream.delete()
            del self._streams[name]
        self.conversations.tidy()

    def close(self) -> None:
        """Save them all, even if one fails."""
        with ExitStack() as closing:
            closing.callback(self.inbox.close)
            for stream in self:
                stream.closed.set()
                closing.callback(stream.close)

    def _is_saved(self, name: str) -> bool:
        return bool(self._folder and store.is_memory(self._folder / name))

    def _add_upload(self, name: str, address: Address, config: StreamConfig) -> Stream:
        """How the server's cameras are played, and who is told of their visitors, is not for a client's file."""
        try:
            if name in self._streams:
                raise Conflict(f"there is another stream named {name}")
            return self._add(name, config.model_copy(update={"live": False, "realtime": False, "notify": []}), address)
        except Exception as error:
            if address.path and not isinstance(error, FolderInUse):
                address.path.unlink(missing_ok=True)
            raise

    def _add(
        self,
        name: str,
        config: StreamConfig,
        address: Address | None = None,
        survives: type[SvmemError] | tuple[()] = (),
    ) -> Stream:
        """After an error that it `survives`, the stream is there, as one that has failed."""
        self.check_room()
        others = {*self._streams, *self._configured} - {name}
        if name.lower() in map(str.lower, others):  # on macOS and Windows they would share a folder
            raise Conflict(f"{name} differs from another stream's name only in case")
        folder = self._folder and self._folder / name
        try:
            self._streams[name] = Stream.start(name, config, address, folder, self._device, self.answerer.model)
        except survives as error:
            if isinstance(error, FolderInUse) or not (folder and store.is_memory(folder)):
                raise
            self._streams[name] = Stream.unopened(name, folder, error)
        return self._streams[name]
