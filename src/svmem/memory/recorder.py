"""Keeping a memory's folder up to date while it watches."""

import os
import threading
import time
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from svmem.errors import StoreError, StoreWarning, described
from svmem.memory import store
from svmem.memory.memory import Memory

_TICK_SECONDS = 1.0
DEFAULT_SAVE_SECONDS = 3.0
# What a kill loses of a file can be watched again.
FILE_SAVE_SECONDS = 20.0
# A save costs megabytes, and of a quiet view it tells only that the view still stands.
_QUIET_SAVE_SECONDS, _QUIET_GROWTH = 1200.0, 4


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
        self.has_failed = False
        """Whether the problem is one that will not pass by itself."""
        self._has_saved = False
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
            self._memory.contents.expire()
            if self._has_saved or self._is_behind():
                self._save(redraw=True)

    def save_now(self) -> None:
        self._save(redraw=False)

    def erase(self) -> None:
        """Stop, and remove the folder."""
        self._stop()
        self._claim.close()
        self._memory.contents.erase_all_but_the_frames()
        if self._folder:
            store.erase(self._folder)
        self._folder = None

    def _stop(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        began = saved_at = time.monotonic()
        saved_news = None
        while not self._closing.wait(_TICK_SECONDS):
            try:
                self._memory.contents.expire()
                news = self._memory.contents.news
                quiet_pause = min(_QUIET_GROWTH * (saved_at - began), _QUIET_SAVE_SECONDS) if news == saved_news else 0
                if time.monotonic() - saved_at >= max(self._every, quiet_pause) and self._is_behind():
                    saved_at = time.monotonic()
                    self._save(redraw=False)
                    saved_news = news
            except Exception as error:  # noqa: BLE001 (a full disk may clear, and the memory is still worth asking)
                problem = described(error)
                if problem != self.problem:
                    warnings.warn(f"{problem}; still watching", StoreWarning, stacklevel=1)
                self.problem, self.has_failed = problem, not isinstance(error, StoreError)

    def _is_behind(self) -> bool:
        return self._folder is not None and not self._memory.is_saved_in(self._folder)

    def _save(self, redraw: bool) -> None:
        if self._folder and self._memory.seen:
            self._memory.save(self._folder, overwrite=self._overwrite, redraw=redraw)
            self._overwrite, self._has_saved = False, True
        self.problem, self.has_failed = None, False
