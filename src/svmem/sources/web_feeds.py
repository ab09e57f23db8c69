"""What is at an HTTP address: a file, a playlist, a live stream, or a camera's pictures."""

import io
import tempfile
from contextlib import ExitStack, closing
from typing import IO

from PIL import Image

from svmem.common.images import UNREADABLE
from svmem.common.progress import activity
from svmem.errors import VideoError
from svmem.limits import MAX_DOWNLOAD_BYTES
from svmem.sources import failures, signatures
from svmem.sources.address import Address
from svmem.sources.demuxer import Demuxer
from svmem.sources.feed import Feed
from svmem.sources.hls import Playlist
from svmem.sources.jpegs import split_jpegs
from svmem.sources.sampler import Sampler
from svmem.sources.trust import Trust
from svmem.sources.web import Web, WebFile
from svmem.sources.web_camera import FORMATS, WebCamera, is_snapshot

# Some cameras state a huge length for a stream without end.
_LONGEST_BELIEVED_BYTES = 1 << 29
_LARGEST_SNAPSHOT_BYTES = 32 << 20


def open_web(address: Address, trust: Trust, timeout: float, live: bool) -> Feed:
    with ExitStack() as on_failure:
        web = Web(address, trust, timeout)
        on_failure.callback(web.close)
        body = WebFile(web, address.url)
        on_failure.callback(body.close)
        feed = _open(web, body, live)
        on_failure.pop_all()
    return feed


def _open(web: Web, body: WebFile, live: bool) -> Feed:
    address, head = web.address, body.peek(signatures.HEAD_BYTES)
    if not head:
        raise body.failure or failures.unreadable(address, "it sent nothing")
    if _is_camera(web, body, head):
        return WebCamera(web, body)
    if signatures.is_playlist(head):
        body.close()
        return _open_playlist(web, str(body.response.url), live)
    if signatures.is_picture(head) and not head.startswith(signatures.JPEG):  # FFmpeg seeks in some animations
        with closing(web):
            data = body.whole(address.name)
        return Sampler(Demuxer(address, io.BytesIO(data)))
    if not body.seekable() and signatures.has_index_last(body):
        downloaded = _download(address, body)
        web.close()
        return Sampler(Demuxer(address, downloaded), live)
    if head.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise VideoError(f"{address.name} gives a web page, not a video; use the address of the stream itself")

    has_length = body.seekable() or (body.size is not None and body.size < _LONGEST_BELIEVED_BYTES)
    may_be_live = not (live or has_length or signatures.has_whole_index_first(body))
    demuxer = Demuxer(address, body, format=signatures.forced_format(head), timeout=web.timeout, on_close=web.close)
    return Sampler(demuxer, None if may_be_live else live)


def _is_camera(web: Web, body: WebFile, head: bytes) -> bool:
    if body.content_type.startswith("multipart/"):
        return True
    if body.size is None and (head.startswith(signatures.JPEG) or signatures.is_multipart(head)):
        return True
    if not is_snapshot(body) or (body.size or 0) > _LARGEST_SNAPSHOT_BYTES:
        return False
    data = body.whole(web.address.name)
    if head.startswith(signatures.JPEG):  # or it is a recording in raw MJPEG
        return body.content_type.startswith("image/") or sum(map(bool, split_jpegs([data]))) <= 1
    try:
        return not getattr(Image.open(io.BytesIO(data), formats=FORMATS), "is_animated", False)
    except UNREADABLE:
        return False


def _open_playlist(web: Web, url: str, live: bool) -> Sampler:
    options = {"http_persistent": "0", "http_multiple": "0"}  # those are for FFmpeg's own connections
    demuxer = Demuxer(
        web.address, url, format="hls", options=options, timeout=web.timeout, playlist=Playlist(web), on_close=web.close
    )
    return Sampler(demuxer, live or not demuxer.stated_seconds)


def _download(address: Address, body: WebFile) -> IO[bytes]:
    """To a file that has no name, and is gone once it is closed."""
    too_large = VideoError(
        f"{address.name} cannot seek, and its MP4 has the index last and is over {MAX_DOWNLOAD_BYTES >> 30} GB; "
        "download the file first"
    )
    if (body.size or 0) > MAX_DOWNLOAD_BYTES:
        raise too_large
    with ExitStack() as on_failure, activity(f"Downloading from {address.name}") as update:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        for chunk in body:
            file.write(chunk)
            update(f"{file.tell() >> 20:,} MB")
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise too_large
        file.seek(0)
        on_failure.pop_all()
    return file
