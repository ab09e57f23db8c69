"""Reading a folder's archive, or as much of it as is left. No picture is opened."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError

from svmem.errors import LostPicture, StoreError
from svmem.limits import MAX_ARCHIVE
from svmem.memory.archive import ArchivedPicture, ArchiveState, Moment
from svmem.memory.archive.look import Look
from svmem.memory.store import database
from svmem.memory.store.database import Catalogue, CatalogueEntry, Records
from svmem.memory.store.layout import ARCHIVE, DATABASE, digest_in, named_files, read_frame, some_are
from svmem.models.matching.description import Description

T = TypeVar("T")


def read_archive(folder: Path, name: str | None) -> tuple[ArchiveState, list[str]]:
    """The one whose catalogue has that name, or else the latest, and what is wrong with it."""
    files, records, damage = named_files(folder, ARCHIVE), Records(None, {}, {}), []
    with suppress(sqlite3.DatabaseError):
        records = database.read(folder, name) if (folder / DATABASE).exists() else records
    if (catalogue := _parsed(Catalogue.model_validate_json, records.catalogue)) is None:
        lost = "their spans and clock times are lost"
        damage += [f"{folder / DATABASE} is missing or damaged; going on with the archive's pictures, but {lost}"]
        paths = list({time: path for path, time in files.items()}.values())[-MAX_ARCHIVE:]
        catalogue = Catalogue(moments=[CatalogueEntry(files[p], None, p, 0, ((files[p], files[p]),)) for p in paths])

    entries = [entry for entry in catalogue.moments if entry.path in files]
    if missing := [entry.path for entry in catalogue.moments if entry.path not in files]:
        damage.append(f"{some_are(folder, missing)} missing; going on with the rest of the archive")
    moments = [_moment(folder.absolute(), entry, records) for entry in entries]
    costs = [entry.cost for entry in entries]
    return ArchiveState(moments, costs, **catalogue.model_dump(exclude={"moments"})), damage


def _moment(folder: Path, entry: CatalogueEntry, records: Records) -> Moment:
    picture = ArchivedPicture(digest_in(entry.path), partial(_picture_bytes, folder, entry.path))
    picture.description = _parsed(Description.from_bytes, records.descriptions.pop(entry.path, None))
    look = _parsed(Look.from_bytes, records.looks.pop(entry.path, None)) or Look.unknown()
    return Moment(entry.time, picture, entry.clock, look, entry.spans)


def _parsed(parse: Callable[[bytes], T], data: bytes | None) -> T | None:
    try:
        return None if data is None else parse(data)
    except (SafetensorError, KeyError, TypeError, ValueError):
        return None


def _picture_bytes(folder: Path, path: str) -> bytes:
    try:
        frame = read_frame(folder, path)
    except PermissionError as error:
        raise StoreError(f"cannot read {folder / path}: {error.strerror}") from error
    if frame is None:
        raise LostPicture(f"{folder / path} is gone or damaged")
    return frame.compress().data
