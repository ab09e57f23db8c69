"""A file, a folder of numbered images, standard input, a URL or a webcam."""

import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, Union

from svmem.errors import InputError, VideoError
from svmem.frame import Picture
from svmem.sources.address import Address, parse_address
from svmem.sources.connect import connect
from svmem.sources.feed import Feed, Opening
from svmem.sources.fingerprint import digest_file, digest_parts, playlist_segments
from svmem.sources.folder import ImageFolder, numbered_images
from svmem.sources.logins import with_shared_login
from svmem.sources.sampling import Sampling
from svmem.sources.trust import Trust

DEFAULT_TIMEOUT = 15.0

SourceLike = Union[str, os.PathLike[str], Address, "Source"]


class Source:
    """Creating one checks what can be checked without reading it through."""

    def __init__(
        self,
        source: str | os.PathLike[str] | Address,
        *,
        live: bool = False,
        realtime: bool = False,
        keyframes: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        trust_cert: str | os.PathLike[str] | None = None,
        wait: bool = False,
    ) -> None:
        """`live` says that a pipe or HTTP stream is a camera, and `realtime` plays a file at its own pace, like one.

        `trust_cert` is a file with the server's own certificate, or with its authority's. With `wait`, a URL or a
        webcam is first connected to when it is watched, and is tried until it answers. With `keyframes`, no other
        frame is decoded, so an interval without one has no sample.
        """
        self.timeout = checked_timeout(timeout)
        self.address = source if isinstance(source, Address) else addresses_of([source])[0]
        self.path, self.name = self.address.path, self.address.name
        self.waits = wait and self.address.is_remote
        self._is_camera, self._is_paced, self._keyframes = live, realtime, keyframes
        self._trust = Trust() if trust_cert is None else Trust.from_file(Path(trust_cert))
        self._opened: Feed | None = None
        self.images: list[Path] = []
        self._opening: Opening | None = None
        self._parts: list[Path] = []
        self._digests: dict[int, str] = {}
        self._body_digests: dict[int, str] = {}
        self.length: int | None = None
        """Bytes of a file, or the number of images or segments. None for what cannot be read twice."""
        with self._reading():
            self._check()

    @property
    def is_live(self) -> bool:
        return self._is_camera or self._is_paced

    @property
    def realtime(self) -> bool:
        return self._is_paced and not self._is_camera

    @contextmanager
    def opened(self) -> Iterator[Feed]:
        feed, self._opened = self._opened, None
        with self._reading(), closing(feed or self._connect()) as feed:
            feed.keyframes_only = self._keyframes
            yield feed

    def samples(self, sampling: Sampling) -> Iterator[tuple[Fraction, Picture]]:
        """Each sample's time from the source's first frame, and its picture."""
        with self.opened() as feed:
            yield from feed.samples(sampling)

    def digest(self, length: int | None = None) -> str | None:
        """What identifies the source, or its beginning up to an earlier `length`."""
        length = self.length if length is None else length
        if self.path is None or self.length is None or length is None or length > self.length:
            return None
        if length not in self._digests:
            with self._reading():
                parts = self._parts[:length]
                self._digests[length] = digest_parts(parts) if parts else digest_file(self.path, length)
        return self._digests[length]

    @property
    def may_be_recording(self) -> bool:
        return self._opening is not None and not self._opening.counts_frames

    @property
    def body_length(self) -> int:
        """Of a file, from its first picture on."""
        start = self._opening.offset if self._opening and not self._parts else None
        return 0 if start is None else (self.length or 0) - start

    def body_digest(self, length: int) -> str | None:
        if self.path is None or not 0 < length <= self.body_length:
            return None
        if length not in self._body_digests:
            with self._reading():
                start = (self.length or 0) - self.body_length
                self._body_digests[length] = digest_file(self.path, length, start=start)
        return self._body_digests[length]

    def _connect(self) -> Feed:
        if self.images:
            return ImageFolder(self.images)
        feed = connect(self.address, self._trust, self.timeout, self._is_camera)
        if self.address.is_remote:  # only connecting tells a camera from a file on the web
            self._is_camera = feed.is_live
        return feed

    def _check(self) -> None:
        if self.address.is_remote:
            self._opened = None if self.waits else self._connect()
        elif self.path is None:
            if sys.stdin is None or os.isatty(0):
                raise VideoError("nothing is piped to standard input")
        elif not self.name or not os.path.exists(self.path):  # noqa: PTH110 (Path raises on an overlong name)
            raise VideoError(f"{self.name or repr('')} does not exist")
        elif self.path.is_dir():
            if self.is_live:
                raise InputError(f"{self.name} is a folder, which cannot be played live")
            self.images = self._parts = numbered_images(self.path)
            self.length = len(self.images)
        elif self.path.is_file():
            if self._is_camera:
                raise InputError(f"{self.name} is a file, not a pipe; to play it as if live, use --realtime")
            if not (size := self.path.stat().st_size):
                raise VideoError(f"{self.name} is empty, so it is not a readable video")
            with closing(self._connect()) as feed:
                self._opening = feed.opening()
            if self.path.suffix.lower() in (".m3u8", ".m3u"):
                self._parts = playlist_segments(self.path)
            self.length = len(self._parts) or size

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise VideoError(f"cannot read {self.name}: {error.strerror}") from error


def checked_timeout(timeout: float) -> float:
    if not 0 < timeout < math.inf:
        raise InputError(f"the timeout must be above 0 seconds, not {timeout}")
    return timeout


def addresses_of(sources: Iterable[str | os.PathLike[str]]) -> list[Address]:
    """With the login in the environment given to the one that it is for."""
    return with_shared_login([parse_address(os.fspath(source)) for source in sources])


def open_sources(given: SourceLike | Iterable[SourceLike], **options: Any) -> list[Source]:
    """Those that are not yet open get the options. None is sent a login before all have been looked at."""
    given = [given] if isinstance(given, str | os.PathLike | Address | Source) else list(given)
    addresses = iter(addresses_of(one for one in given if not isinstance(one, Source | Address)))
    located = [one if isinstance(one, Source | Address) else next(addresses) for one in given]
    return [one if isinstance(one, Source) else Source(one, **options) for one in located]
