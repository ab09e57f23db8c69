"""Keeping a memory's folder up to date while it watches."""

import os
import threading
import time
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from svmem.errors import StoreError
from svmem.memory import store
from svmem.memory.memory import Memory

_TICK_SECONDS = 1.0
DEFAULT_SAVE_SECONDS = 3.0
# What a kill loses of a file can be watched again.
FILE_SAVE_SECONDS = 20.0


class Recorder:
    """Saves on its own thread, and is the folder's only writer meanwhile. With no folder, it only expires frames."""

    def __init__(
        self,
        memory: Memory,
        folder: str | os.PathLike[str] | None,
        overwrite: bool = False,
        every: float = DEFAULT_SAVE_SECONDS,
    ) -> None:
        self.problem: str | None = None
        self._memory, self._overwrite, self._every = memory, overwrite, every
        self._folder = None if folder is None else Path(folder).expanduser()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="svmem-recorder", daemon=True)
        self._claim = ExitStack()

    def __enter__(self) -> Self:
        if self._folder:
            self._claim.enter_context(store.claim(self._folder))
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        with self._claim:
            self._save(redraw=True)

    def erase(self) -> None:
        """Stop, and remove the folder."""
        self._stop()
        self._claim.close()
        if self._folder:
            store.erase(self._folder)
        self._folder = None

    def _stop(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        saved_at = time.monotonic()
        while not self._closing.wait(_TICK_SECONDS):
            self._memory.contents.expire()
            if time.monotonic() - saved_at < self._every or not self._folder or self._memory.is_saved_in(self._folder):
                continue
            saved_at = time.monotonic()
            try:
                self._save(redraw=False)
                self.problem = None
            except StoreError as error:  # a full disk may clear, and the memory is still worth asking
                if str(error) != self.problem:
                    warnings.warn(f"{error}; still watching", stacklevel=1)
                self.problem = str(error)

    def _save(self, redraw: bool) -> None:
        if self._folder and self._memory.seen:
            self._memory.save(self._folder, overwrite=self._overwrite, redraw=redraw)
            self._overwrite = False
