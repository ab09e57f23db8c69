"""The streams that a server holds."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from svmem.limits import MAX_STREAMS
from svmem.memory import store
from svmem.service.config import StreamConfig, addresses_of, check_name, is_name
from svmem.service.errors import Conflict, NoSuchStream
from svmem.service.stream import Stream
from svmem.sources.address import Address


class Registry:
    def __init__(self, folder: Path | None, defaults: StreamConfig, device: str) -> None:
        self._folder, self._defaults, self._device = folder, defaults, device
        self._streams: dict[str, Stream] = {}
        self._lock = threading.Lock()

    def start(self, configured: Mapping[str, StreamConfig]) -> None:
        """Open the configured streams, and the other memories in the folder with the settings that they have."""
        addresses = addresses_of(configured)
        for name, config in configured.items():
            self._add(name, config, addresses.get(name))
        as_saved = StreamConfig(**self._defaults.given("fps", "fade", "horizon"))
        for path in sorted(self._folder.glob("*")) if self._folder else ():
            if path.name not in self._streams and is_name(path.name) and store.is_memory(path):
                self._add(path.name, as_saved)

    def __iter__(self) -> Iterator[Stream]:
        return iter(list(self._streams.values()))

    def get(self, name: str) -> Stream:
        check_name(name)
        if (stream := self._streams.get(name)) is None:
            raise NoSuchStream(f"there is no stream named {name}")
        return stream

    def get_or_create(self, name: str) -> Stream:
        check_name(name)
        with self._lock:
            return self._streams.get(name) or self._add(name, self._defaults)

    def delete(self, name: str) -> None:
        with self._lock:
            self.get(name).delete()
            del self._streams[name]

    def close(self) -> None:
        """Save them all, even if one fails."""
        with ExitStack() as closing:
            for stream in self:
                stream.closed.set()
                closing.callback(stream.close)

    def _add(self, name: str, config: StreamConfig, address: Address | None = None) -> Stream:
        if len(self._streams) >= MAX_STREAMS:
            raise Conflict(f"a server holds at most {MAX_STREAMS} streams; delete one first")
        if name.lower() in map(str.lower, self._streams):  # on macOS and Windows they would share a folder
            raise Conflict(f"{name} differs from another stream's name only in case")
        self._streams[name] = Stream(name, config, address, self._folder and self._folder / name, self._device)
        return self._streams[name]
