"""Where archived pictures wait, so that they take no memory."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from svmem.errors import StoreError
from svmem.frame import Frame
from svmem.memory.archive.moment import ArchivedPicture


class Spool:
    """SQLite's temporary database: a private file with no name, which ends with the process, however that ends."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._lock = threading.Lock()
        self._unused: list[int] = []
        with self._using():
            self._database.executescript(
                "PRAGMA secure_delete = ON; PRAGMA journal_mode = MEMORY; CREATE TABLE pictures (data BLOB)"
            )

    def keep(self, frame: Frame) -> ArchivedPicture:
        """For as long as anything refers to the result."""
        jpeg = Frame(frame.time, frame.picture).compress()  # the frame itself stays as exact as it is
        self.tidy()
        with self._using():
            row = self._database.execute("INSERT INTO pictures VALUES (?)", [jpeg.data]).lastrowid or 0
        picture = ArchivedPicture(jpeg.digest, partial(self._read, row))
        weakref.finalize(picture, self._unused.append, row)  # this may run anywhere, so it takes no lock
        return picture

    def tidy(self) -> None:
        with self._using():
            while self._unused:
                self._database.execute("DELETE FROM pictures WHERE rowid = ?", [self._unused.pop()])

    def _read(self, row: int) -> bytes:
        with self._using():
            return self._database.execute("SELECT data FROM pictures WHERE rowid = ?", [row]).fetchone()[0]

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise StoreError(
                f"cannot keep the archive in a temporary file ({error}); name a folder in TMPDIR"
            ) from error
