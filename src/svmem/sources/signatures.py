"""What a source's first bytes say, where FFmpeg would not know it or would take it wrongly."""

import re
from collections.abc import Iterator

from svmem.sources.supply import Supply

JPEG = b"\xff\xd8\xff"
HEAD_BYTES = 256

_STILL = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|RIFF....WEBP|GIF8[79]a|BM.{4}\0{4}", re.DOTALL)
_PART = re.compile(rb"\s*(--[ -~]*\s+)?([\w-]+:[ -~]*\s+)*?content-(type: *image/jpe?g|length:)", re.IGNORECASE)
_MOST_BYTES_BEFORE_MEDIA = 1 << 20
_LARGEST_INDEX_OF_FRAGMENTS = 1 << 16


def is_picture(head: bytes) -> bool:
    return _STILL.match(head) is not None


def is_multipart(head: bytes) -> bool:
    """MJPEG as cameras send it, with or without a boundary before the first picture."""
    return _PART.match(head) is not None


def forced_format(head: bytes) -> str | None:
    """FFmpeg's reader of raw JPEGs passes over the headers between them, where its reader of parts gives up."""
    return "mjpeg" if is_multipart(head) else None


def names_other_files(head: bytes) -> bool:
    """As the lists do that FFmpeg follows: HLS, DASH and its own."""
    return is_playlist(head) or head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"ffconcat", b"<"))


def is_playlist(head: bytes) -> bool:
    return head.removeprefix(b"\xef\xbb\xbf").startswith(b"#EXTM3U")


def has_index_last(supply: Supply) -> bool:
    """Whether it is an MP4 that cannot be played without going to its end and back."""
    return next((kind for kind, _ in _boxes(supply) if kind in (b"moov", b"mdat")), None) == b"mdat"


def has_whole_index_first(supply: Supply) -> bool:
    """Whether it is an MP4 that was finished before it was sent, and so is not in fragments."""
    end = next((end for kind, end in _boxes(supply) if kind == b"moov"), None)
    return end is not None and (end > _LARGEST_INDEX_OF_FRAGMENTS or b"mvex" not in supply.peek(end))


def video_in_motion_photo(photo: bytes) -> bytes | None:
    """Phones append an MP4 to the JPEG."""
    found = re.search(rb"\0\0\0[\x10-\x40]ftyp(?:mp4[12]|iso[m2-9]|qt  |avc1)", photo)
    return photo[found.start() :] if found else None


def _boxes(supply: Supply) -> Iterator[tuple[bytes, int]]:
    """The kind and end of each of an MP4's outer boxes."""
    start = 0
    while start < _MOST_BYTES_BEFORE_MEDIA and (header := supply.peek(start + 8)[start:])[4:].isalpha():
        yield header[4:], start + int.from_bytes(header[:4])
        if header[4:] not in (b"ftyp", b"free", b"skip", b"wide", b"uuid", b"meta") or int.from_bytes(header[:4]) < 8:
            return
        start += int.from_bytes(header[:4])
