"""Reading a folder's archive and events, or as much of them as is left. No picture is opened."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from safetensors import SafetensorError

from svmem.errors import LostPicture, StoreError
from svmem.limits import MAX_ARCHIVE
from svmem.memory.archive import ArchivedPicture, ArchiveState, Moment
from svmem.memory.archive.look import Look
from svmem.memory.events import Event, EventLog
from svmem.memory.events.lookout import Lookout
from svmem.memory.store import database
from svmem.memory.store.database import Catalogue, CatalogueEntry, LogEntry, Records
from svmem.memory.store.layout import ARCHIVE, DATABASE, digest_in, named_files, read_frame, some_are
from svmem.models.matching.description import Description


def read_archive(folder: Path, name: str | None) -> tuple[ArchiveState, EventLog, list[str]]:
    """The one whose catalogue has that name, or else the latest, and what is wrong with it."""
    files, records, damage = named_files(folder, ARCHIVE), Records(None, {}, {}), []
    with suppress(sqlite3.DatabaseError):
        records = database.read(folder, name) if (folder / DATABASE).exists() else records
    if (catalogue := _parsed(Catalogue.model_validate_json, records.catalogue)) is None:
        lost = "their spans and clock times are lost, with any events"
        damage += [f"{folder / DATABASE} is missing or damaged; going on with the archive's pictures, but {lost}"]
        paths = list({time: path for path, time in files.items()}.values())[-MAX_ARCHIVE:]
        catalogue = Catalogue(moments=[CatalogueEntry(files[p], None, p, 0, ((files[p], files[p]),)) for p in paths])

    entries = [entry for entry in catalogue.moments if entry.path in files]
    times = {entry.path: entry.time for some in (catalogue.moments, catalogue.log.events) for entry in some}
    if missing := [path for path in times if path not in files]:
        damage.append(f"{some_are(folder, missing)} missing; going on with the rest of the archive")
    stored = cache(partial(_stored, folder.absolute(), records))
    moments = [Moment(one.time, stored(one.path)[0], one.clock, stored(one.path)[1], one.spans) for one in entries]
    state = ArchiveState(moments, [one.cost for one in entries], **catalogue.model_dump(exclude={"moments", "log"}))
    return state, _log(catalogue.log, stored).without([times[path] for path in missing]), damage


def _stored(folder: Path, records: Records, path: str) -> tuple[ArchivedPicture, Look]:
    picture = ArchivedPicture(digest_in(path), partial(_picture_bytes, folder, path))
    picture.description = _parsed(Description.from_bytes, records.descriptions.pop(path, None))
    return picture, _parsed(Look.from_bytes, records.looks.pop(path, None)) or Look.unknown()


def _log(saved: LogEntry, stored: Callable[[str], tuple[ArchivedPicture, Look]]) -> EventLog:
    events = []
    for one in saved.events:
        picture, look = stored(one.path)
        frame = Moment(one.time, picture, one.clock, replace(look, visitor=one.place), ((one.time, one.time),))
        events.append(Event(one.start, one.end, frame, one.ongoing))
    log = EventLog(events, saved.watched, Lookout(), saved.best, saved.seconds, saved.steady_seconds)
    lookout = _parsed(Lookout.from_bytes, saved.lookout)
    return replace(log, lookout=lookout) if lookout and (events or not lookout.peak) else log.interrupted()


def _parsed[T](parse: Callable[[bytes], T], data: bytes | None) -> T | None:
    try:
        return None if data is None else parse(data)
    except SafetensorError, KeyError, TypeError, ValueError:
        return None


def _picture_bytes(folder: Path, path: str) -> bytes:
    try:
        frame = read_frame(folder, path)
    except PermissionError as error:
        raise StoreError(f"cannot read {folder / path}: {error.strerror}") from error
    if frame is None:
        raise LostPicture(f"{folder / path} is gone or damaged")
    return frame.compress().data
