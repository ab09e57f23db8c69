"""A file, a folder of numbered images, or standard input."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from pathlib import Path

from svmem.errors import VideoError
from svmem.frame import Picture
from svmem.video.container import Container
from svmem.video.file import sample_container
from svmem.video.fingerprint import digest_file, digest_parts, playlist_segments
from svmem.video.folder import numbered_images, sample_images
from svmem.video.sampling import Sampling

SourceLike = str | os.PathLike[str]


class Source:
    """Creating one checks what can be checked without reading it through."""

    def __init__(self, source: SourceLike) -> None:
        given = os.fspath(source)
        if scheme := re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", given):
            # Only the scheme is repeated, as the rest may hold a password.
            raise VideoError(f"{scheme[0]} sources are not supported; pipe the stream in, with - as the source")
        self.path = None if given == "-" else Path(given).expanduser()
        self.name = "standard input" if self.path is None else given
        self._images: list[Path] = []
        self._parts: list[Path] = []
        self._digests: dict[int, str] = {}
        self.length: int | None = None
        """Bytes of a file, or the number of images or segments. None for what cannot be read twice."""
        with self._reading():
            self._check()

    def samples(self, sampling: Sampling) -> Iterator[tuple[Fraction, Picture]]:
        """Each sample's time from the source's first frame, and its picture."""
        with self._reading():
            if self._images:
                yield from sample_images(self._images, sampling)
            else:
                with closing(Container(self.path, self.name)) as container:
                    yield from sample_container(container, sampling)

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

    def _check(self) -> None:
        if self.path is None:
            if sys.stdin is None or os.isatty(0):
                raise VideoError("nothing is piped to standard input")
        elif not self.name or not self.path.exists():
            raise VideoError(f"{self.name or repr('')} does not exist")
        elif self.path.is_dir():
            self._images = self._parts = numbered_images(self.path)
            self.length = len(self._images)
        elif self.path.is_file():
            if not (size := self.path.stat().st_size):
                raise VideoError(f"{self.name} is empty, so it is not a readable video")
            Container(self.path, self.name).close()
            if self.path.suffix.lower() in (".m3u8", ".m3u"):
                self._parts = playlist_segments(self.path)
            self.length = len(self._parts) or size

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise VideoError(f"cannot read {self.name}: {error.strerror}") from error
