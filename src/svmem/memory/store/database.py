"""The archive and the events but for their pictures, in SQLite.

Each save adds a catalogue of the moments, and `memory.json` names the one that counts. What only older catalogues
need goes once that is replaced, so there is still one step that commits a save.
"""

import base64
import errno
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import Base64Bytes, BaseModel, Field

from svmem.common.files import short_digest
from svmem.limits import MAX_ARCHIVE
from svmem.memory.archive.archive import MOST_SPANS
from svmem.memory.events.log import MOST_WATCHED_SPANS
from svmem.memory.snapshot import Snapshot
from svmem.memory.store.layout import ARCHIVED_PATH, DATABASE, Seconds, UnixTime, frame_path

_TABLES = ("catalogues", "looks", "descriptions")
_LOCK_SECONDS = 60


class CatalogueEntry(NamedTuple):
    time: Seconds
    clock: UnixTime
    path: Annotated[str, Field(pattern=f"^{ARCHIVED_PATH}$")]
    cost: Seconds
    spans: Annotated[tuple[tuple[Seconds, Seconds], ...], Field(min_length=1, max_length=MOST_SPANS)]


class EventEntry(NamedTuple):
    time: Seconds
    clock: UnixTime
    path: Annotated[str, Field(pattern=f"^{ARCHIVED_PATH}$")]
    start: Seconds
    end: Seconds
    ongoing: bool
    place: tuple[Seconds, Seconds, Seconds, Seconds] | None


class LogEntry(BaseModel):
    events: Annotated[list[EventEntry], Field(max_length=MAX_ARCHIVE)] = []
    watched: Annotated[list[tuple[Seconds, Seconds]], Field(max_length=MOST_WATCHED_SPANS)] = []
    lookout: Base64Bytes | None = None
    best: Seconds = 0
    seconds: Seconds = 0
    steady_seconds: Seconds = 0


class Catalogue(BaseModel):
    moments: Annotated[list[CatalogueEntry], Field(max_length=MAX_ARCHIVE)]
    log: LogEntry = LogEntry()
    showing: Seconds | None = None
    rested_at: Seconds | None = None
    last_time: Seconds | None = None
    resting_view: Seconds | None = None

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        state, log = snapshot.archive, snapshot.log
        entries = [
            CatalogueEntry(moment.time, moment.clock, frame_path(moment), cost, moment.spans)
            for moment, cost in zip(state.moments, state.costs, strict=True)
        ]
        events = [
            EventEntry(frame.time, frame.clock, frame_path(frame), one.start, one.end, one.ongoing, frame.look.visitor)
            for one, frame in zip(log.events, log.frames, strict=True)
        ]
        of_log = vars(log) | {"events": events, "lookout": base64.b64encode(log.lookout.to_bytes())}
        return cls.model_validate(vars(state) | {"moments": entries, "log": of_log})


class Records(NamedTuple):
    catalogue: bytes | None
    looks: dict[str, bytes]
    descriptions: dict[str, bytes]


def read(folder: Path, name: str | None) -> Records:
    """With the catalogue of that name, or else the last to be added. Raises `sqlite3.DatabaseError` if damaged."""
    with _transaction(folder, "DEFERRED") as database:
        found = database.execute("SELECT data FROM catalogues WHERE name = coalesce(?, name) ORDER BY rowid", [name])
        catalogues = [data for (data,) in found]
        looks, descriptions = (dict(database.execute(f"SELECT name, data FROM {table}")) for table in _TABLES[1:])
    return Records(catalogues[-1] if catalogues else None, looks, descriptions)


def add(folder: Path, snapshot: Snapshot, known: Collection[str], mode: int) -> str:
    """Write what is not there yet, and return the catalogue's name. The paths in `known` were saved by the caller."""
    try:
        return _add(folder, snapshot, known, mode)
    except sqlite3.DatabaseError:  # damaged, and all that it held is at hand
        (folder / DATABASE).unlink()
        return _add(folder, snapshot, known, mode)


def keep_only(folder: Path, names: Collection[str]) -> None:
    with _transaction(folder, "IMMEDIATE") as database:
        for table in _TABLES:
            database.executemany(f"DELETE FROM {table} WHERE name = ?", zip(_names(database, table) - set(names)))


def remove(folder: Path) -> None:
    for path in (DATABASE, f"{DATABASE}-journal"):
        (folder / path).unlink(missing_ok=True)


def _add(folder: Path, snapshot: Snapshot, known: Collection[str], mode: int) -> str:
    catalogue = Catalogue.of(snapshot)
    paths = [entry.path for entries in (catalogue.moments, catalogue.log.events) for entry in entries]
    name = short_digest(text := catalogue.model_dump_json().encode())
    if not (folder / DATABASE).exists():
        (folder / DATABASE).touch(mode)
    with _transaction(folder, "IMMEDIATE") as database:
        for table in _TABLES:
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} (name TEXT PRIMARY KEY, data BLOB NOT NULL)")
        looks, descriptions = (_names(database, table).intersection(known) for table in _TABLES[1:])
        database.execute("INSERT OR IGNORE INTO catalogues VALUES (?, ?)", [name, text])
        for moment, path in zip(snapshot.archived, paths, strict=True):
            if path not in looks:  # the moment's, if an event has the same frame
                database.execute("REPLACE INTO looks VALUES (?, ?)", [path, moment.look.to_bytes()])
                looks.add(path)
            if path not in descriptions and (description := moment.picture.description):
                database.execute("REPLACE INTO descriptions VALUES (?, ?)", [path, description.to_bytes()])
    return name


def _names(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute(f"SELECT name FROM {table}")}


@contextmanager
def _transaction(folder: Path, kind: str) -> Iterator[sqlite3.Connection]:
    """A full disk or a refusal is an `OSError`, as it is for the folder's other files."""
    try:
        address = f"{(folder / DATABASE).absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, timeout=_LOCK_SECONDS, isolation_level=None, uri=True)) as database:
            database.executescript(f"PRAGMA trusted_schema = OFF; PRAGMA secure_delete = ON; BEGIN {kind}")
            yield database
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:  # its tables are not these
            raise
        raise OSError(errno.EIO, str(error), str(folder / DATABASE)) from error
