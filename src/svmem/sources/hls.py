"""Fetching what an HLS playlist on the web names, so that each request is checked as the first one was."""

import base64
import re
from contextlib import closing
from urllib.parse import urljoin
from urllib.request import DataHandler, Request

import av

from svmem.errors import VideoError
from svmem.sources import signatures
from svmem.sources.supply import Chunks, Supply
from svmem.sources.web import Web

_REFERENCE = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]+', re.MULTILINE)


class Playlist:
    """FFmpeg's `io_open`. What cannot be had is empty, which FFmpeg passes over."""

    def __init__(self, web: Web) -> None:
        self._web, self._name = web, web.address.name
        self.failure: VideoError | None = None
        """Why the last request failed, if it did."""
        self.has_gaps = False

    def __call__(self, url: str, flags: int, options: dict[str, str]) -> Supply:
        return Supply(self._guarded(url, options))

    def _guarded(self, url: str, options: dict[str, str]) -> Chunks:
        try:
            self.failure = None
            if url.startswith(("crypto+", "crypto:")):
                yield _decrypted(Supply(self._fetch(url[7:], options)).whole(self._name), options)
            else:
                yield from self._fetch(url, options)
        except VideoError as error:
            self.failure, self.has_gaps = error, True

    def _fetch(self, url: str, options: dict[str, str]) -> Chunks:
        if url.startswith("data:"):
            yield _inline(url)
            return
        first, end = int(options.get("offset", 0)), int(options["end_offset"]) if "end_offset" in options else None
        response = self._web.get(url, first, end)
        with closing(response), closing(Supply(self._web.body(response))) as body:
            if first and response.status_code != 206:
                yield body.whole(self._name)[first:end]
            elif str(response.url) != url and signatures.is_playlist(body.peek(16)):
                # FFmpeg cannot be told that the playlist has moved.
                text = body.whole(self._name).decode("utf-8-sig", "replace")
                yield _REFERENCE.sub(lambda name: urljoin(str(response.url), name[0]), text).encode()
            else:
                yield from body


def _inline(url: str) -> bytes:
    try:
        return DataHandler().data_open(Request(url)).read()
    except ValueError:
        raise VideoError("the playlist has a data: address that is not valid") from None


def _decrypted(segment: bytes, options: dict[str, str]) -> bytes:
    """AES-128, by FFmpeg."""
    url = f"crypto+data:application/octet-stream;base64,{base64.b64encode(segment).decode()}"
    settings = {"key": options["key"], "iv": options["iv"], "protocol_whitelist": "crypto,data"}
    try:
        with av.open(url, "r", format="data", options=settings) as plain:
            return b"".join(map(bytes, plain.demux()))
    except av.FFmpegError:
        raise VideoError("a segment of the playlist cannot be decrypted") from None
