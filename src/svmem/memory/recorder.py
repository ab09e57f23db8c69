"""Keeping a memory's folder up to date while it watches."""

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
        self, memory: Memory, folder: Path | None, overwrite: bool = False, every: float = DEFAULT_SAVE_SECONDS
    ) -> None:
        self._memory, self._folder, self._overwrite, self._every = memory, folder, overwrite, every
        self.problem: str | None = None
        self._saved = memory.seen, 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="svmem-recorder", daemon=True)
        self._claim = ExitStack()

    def __enter__(self) -> Self:
        if self._folder:
            self._claim.enter_context(store.claim(self._folder))
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        with self._claim:
            if self._memory.seen:
                self._save(redraw=True)

    def _progress(self) -> tuple[int, int]:
        return self._memory.seen, self._memory.expired

    def _run(self) -> None:
        saved_at = time.monotonic()
        while not self._closing.wait(_TICK_SECONDS):
            self._memory.expire()
            if self._progress() == self._saved or time.monotonic() - saved_at < self._every:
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
        progress = self._progress()
        if self._folder:
            self._memory.save(self._folder, overwrite=self._overwrite, redraw=redraw)
        self._saved, self._overwrite = progress, False
