"""Videos that clients send, each on disk for as long as it takes to watch it."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from svmem.common.files import TEMPORARY_PREFIX, make_private_folder
from svmem.limits import MAX_VIDEOS_IN_HAND
from svmem.service.config import is_name
from svmem.service.errors import QueueFull
from svmem.sources.address import Address

_LONGEST_TITLE = 120


class Inbox:
    def __init__(self, memories: Path | None) -> None:
        """Beside the memories, a video outlasts a restart, and is then watched to its end."""
        self._lasting, self._lock = memories and memories / ".uploads", threading.Lock()

    @contextmanager
    def receiving(self) -> Iterator[IO[bytes]]:
        """A file that is deleted afterwards, unless it has been admitted."""
        with self._lock:
            make_private_folder(self._folder)
            if len(list(self._folder.iterdir())) >= MAX_VIDEOS_IN_HAND:
                raise QueueFull(f"{MAX_VIDEOS_IN_HAND} videos are being sent or watched already; try again later")
            file = tempfile.NamedTemporaryFile(dir=self._folder, prefix=TEMPORARY_PREFIX, delete=False)  # noqa: SIM115
        try:
            with file:
                yield file
        finally:
            Path(file.name).unlink(missing_ok=True)

    def admit(self, file: IO[bytes], name: str, title: str) -> Address:
        file.close()
        return Address(title, Path(file.name).rename(self._folder / name), is_sealed=True)

    def left_over(self) -> dict[str, Address]:
        """By their streams' names. Those that never arrived whole are deleted."""
        for path in self._lasting.glob(f"{TEMPORARY_PREFIX}*") if self._lasting else ():
            path.unlink()
        paths = sorted(self._lasting.glob("*")) if self._lasting else []
        return {path.name: Address(path.name, path, is_sealed=True) for path in paths if is_name(path.name)}

    def close(self) -> None:
        if self._lasting:
            with suppress(OSError):
                self._lasting.rmdir()
        elif "_passing" in vars(self):
            self._passing.cleanup()

    @property
    def _folder(self) -> Path:
        return self._lasting or Path(self._passing.name)

    @cached_property
    def _passing(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="svmem-uploads-")


def title_of(file_name: str) -> str:
    """Fit to be shown in a message."""
    return "".join(filter(str.isprintable, Path(file_name).name))[-_LONGEST_TITLE:].strip() or "video"
