"""Finding whole JPEGs in a stream of bytes. Cameras frame them in too many ways to go by the framing."""

import re
from collections.abc import Iterable, Iterator

from svmem.limits import MAX_HELD_BYTES
from svmem.sources.signatures import JPEG

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_START, _END = 0xD8, 0xD9


def split_jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each picture as soon as it is whole, and b"" after each chunk. A thumbnail inside one stays inside."""
    data, position = bytearray(), 0
    for chunk in chunks:
        data += chunk
        while True:
            if not position:
                if (start := data.find(JPEG)) < 0:
                    del data[: -len(JPEG)]
                    break
                del data[:start]
                position = 2
            if not (marker := _MARKER.search(data, position)):
                position = max(position, len(data) - 1)
                break
            kind = data[marker.start() + 1]
            if kind in (_START, _END):  # some cameras leave out the end
                end = marker.end() if kind == _END else marker.start()
                yield bytes(data[: marker.start()]) + b"\xff\xd9"
                del data[:end]
                position = 0
            elif marker.end() + 2 > len(data):
                position = marker.start()
                break
            else:
                position = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        if len(data) > MAX_HELD_BYTES:
            data, position = bytearray(), 0
        yield b""
