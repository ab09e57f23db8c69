"""Bytes that svmem fetches itself, for FFmpeg to read."""

from collections.abc import Generator, Iterator
from pathlib import Path

from svmem.errors import VideoError
from svmem.limits import MAX_HELD_BYTES

Chunks = Generator[bytes]

_CHUNK_BYTES = 1 << 16


class Supply:
    """A file whose beginning can be looked at first. It never raises, as PyAV would lose a packet to the error."""

    def __init__(self, chunks: Chunks, size: int | None = None) -> None:
        self.size = size
        self.failure: VideoError | None = None
        """Why the bytes ran out too soon."""
        self._chunks = chunks
        self._ahead = bytearray()

    def peek(self, count: int) -> bytes:
        while len(self._ahead) < count and self._fetch():
            pass
        return bytes(self._ahead[:count])

    def read(self, count: int) -> bytes:
        """What has come, up to `count` bytes. It waits only while there is nothing."""
        if not self._ahead:
            self._fetch()
        data = bytes(self._ahead[:count])
        del self._ahead[:count]
        return data

    def __iter__(self) -> Iterator[bytes]:
        """The rest. This does raise the failure."""
        while data := self.read(_CHUNK_BYTES):
            yield data
        if self.failure:
            raise self.failure

    def whole(self, name: str) -> bytes:
        """The rest, which must be small enough to hold."""
        if (self.size or 0) > MAX_HELD_BYTES or len(data := self.peek(MAX_HELD_BYTES + 1)) > MAX_HELD_BYTES:
            raise VideoError(f"{name} has a picture, animation or segment of over {MAX_HELD_BYTES >> 20} MB")
        if self.failure:
            raise self.failure
        return data

    def close(self) -> None:
        self._chunks.close()

    def _fetch(self) -> bool:
        try:
            chunk = next(filter(None, self._chunks), b"")
        except VideoError as error:
            self.failure, chunk = error, b""
        self._ahead += chunk
        return bool(chunk)


def file_chunks(file: Path | int, name: str) -> Chunks:
    """Of a file, a named pipe or an open descriptor, as they come."""
    try:
        with open(file, "rb", buffering=0, closefd=isinstance(file, Path)) as opened:
            while chunk := opened.read(_CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise VideoError(f"cannot read {name}: {error.strerror}") from None
