"""Writing a memory folder, so that a kill or a full disk at any point leaves the last good memory."""

import math
import sqlite3
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from svmem.common.files import (
    PRIVATE,
    TEMPORARY_PREFIX,
    make_private_folder,
    short_digest,
    sync_folder,
    write_atomically,
)
from svmem.errors import DamagedMemory, FolderInUse, LostPicture, StoreError, StoreWarning
from svmem.frame import Frame
from svmem.memory.snapshot import Snapshot
from svmem.memory.store import database
from svmem.memory.store.contact_sheet import contact_sheet_jpeg, sheet_condition
from svmem.memory.store.layout import (
    ARCHIVE,
    CONTACT_SHEET,
    DATABASE,
    FRAMES,
    LOCK,
    MANIFEST,
    SET_ASIDE,
    SPARE,
    TRANSCRIPT,
    Receipt,
    frame_path,
    is_memory,
    named_files,
    read_frame,
    stamp,
)
from svmem.memory.store.manifest import Manifest
from svmem.memory.store.pages import known_path, page_file, read_page


def check_free(folder: Path, overwrite: bool) -> None:
    """For a memory that has not been there before."""
    if folder.exists() and not folder.is_dir():
        raise StoreError(f"{folder} is a file, not a folder")
    if is_memory(folder) and not overwrite:
        raise StoreError(f"{folder} already holds a memory; go on with --resume, or replace it with --overwrite")
    if not is_memory(folder) and _size(sheet := folder / CONTACT_SHEET) and sheet_condition(sheet) != "whole":
        raise StoreError(f"{sheet} was not written by svmem; move it, or choose another folder")


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Be the only process that writes to the folder. The lock ends with the process, however that ends."""
    lock = FileLock(folder.resolve() / LOCK, timeout=0, mode=PRIVATE, thread_local=False, is_singleton=True)
    with _saving(folder):
        make_private_folder(folder / FRAMES)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def save(snapshot: Snapshot, folder: Path, earlier: Receipt | None, overwrite: bool, redraw: bool) -> Receipt:
    """Without `redraw`, the contact sheet is left until the frames change."""
    with _saving(folder):
        check_free(folder, overwrite or earlier is not None)
        with claim(folder):
            present = (folder / MANIFEST).read_bytes() if is_memory(folder) else None
            if present is not None and not overwrite:
                _check_replaceable(folder, present, earlier)
            return _commit(snapshot, folder, present, earlier or Receipt(""), redraw)


def erase(folder: Path) -> None:
    """Remove all that svmem wrote there, and the folder too if nothing else is in it."""
    with _saving(folder), claim(folder):
        for name in (SPARE, SET_ASIDE, MANIFEST):
            (folder / name).unlink(missing_ok=True)
        _sweep(folder, keep=(), intact=(), expired_before=math.inf, catalogue=None)
        if sheet_condition(folder / CONTACT_SHEET) != "foreign":
            (folder / CONTACT_SHEET).unlink(missing_ok=True)
    (folder / LOCK).unlink(missing_ok=True)
    with suppress(OSError):
        (folder / FRAMES).rmdir()
        folder.rmdir()


def _check_replaceable(folder: Path, present: bytes, earlier: Receipt | None) -> None:
    """Only what the caller itself loaded or saved may be replaced, or what has become of that through damage."""
    check_free(folder, overwrite=earlier is not None)
    is_as_left = earlier is not None and short_digest(present) == earlier.revision
    if is_as_left and (folder / SPARE).exists():
        return
    try:
        Manifest.parse(present, folder / MANIFEST)
    except DamagedMemory:
        if present.strip() and not (folder / SPARE).exists():  # the only record, and perhaps just mistyped
            write_atomically(folder / SET_ASIDE, present, PRIVATE)
        return
    if not is_as_left:
        raise StoreError(f"something else has changed the memory in {folder}; it was left as it is")


def _commit(snapshot: Snapshot, folder: Path, present: bytes | None, known: Receipt, redraw: bool) -> Receipt:
    frames = {frame_path(frame): frame for frame in (*snapshot.pictured, *snapshot.archived)}
    drawn = tuple(map(frame_path, snapshot.frames))
    # A memory that its owner has opened to others stays so.
    mode = PRIVATE if present is None else (folder / MANIFEST).stat().st_mode & 0o666
    for place, is_needed in ((ARCHIVE, snapshot.archived), (TRANSCRIPT, snapshot.transcript.pages)):
        if is_needed:
            (folder / place).mkdir((folder / FRAMES).stat().st_mode & 0o777, exist_ok=True)
    pages = dict(_page_files(snapshot, folder, known))
    files = chain(_frame_files(frames, folder, known), ((path, data) for path, data in pages.items() if data))
    with _new_files(files, folder, known, mode):
        catalogue = database.add(folder, snapshot, known.intact, mode) if snapshot.archived else None
        text = Manifest.of(snapshot, catalogue, pages).to_json()
        condition = sheet_condition(sheet := folder / CONTACT_SHEET)
        if condition == "foreign" and redraw:
            warnings.warn(f"{sheet} was not written by svmem, and is left as it is", StoreWarning, stacklevel=1)
        elif condition != "foreign" and (redraw or drawn != known.drawn or condition != "whole"):
            _write_if_changed(sheet, contact_sheet_jpeg(snapshot), mode)
        if text != present:
            write_atomically(folder / MANIFEST, text, mode)

    paths = {path: stamp(folder / path) for path in (*frames, *pages)}
    with suppress(OSError, sqlite3.DatabaseError):  # the save stands, and the next one makes up for what fails here
        sync_folder(folder)
        try:
            _write_if_changed(folder / SPARE, text, mode)
        finally:
            expired_before = snapshot.position.now - (snapshot.settings.horizon or math.inf)
            _sweep(folder, paths, known.intact, expired_before, catalogue)
    return Receipt(short_digest(text), paths, drawn, snapshot.changes)


def _frame_files(frames: Mapping[str, Frame], folder: Path, known: Receipt) -> Iterator[tuple[str, bytes]]:
    """Those that are not there yet."""
    for path, frame in frames.items():
        if not (known.vouches_for(folder, path) or read_frame(folder, path)):
            with suppress(LostPicture):  # loading says so, and goes on without it
                yield path, frame.compress().data


def _page_files(snapshot: Snapshot, folder: Path, known: Receipt) -> Iterator[tuple[str, bytes | None]]:
    """All of them, with the bytes of those that are not there yet."""
    for page in snapshot.transcript.pages:
        if (path := known_path(page)) and known.vouches_for(folder, path):
            yield path, None
        else:
            path, data = page_file(page)
            yield path, None if read_page(folder, path) else data


@contextmanager
def _new_files(files: Iterable[tuple[str, bytes]], folder: Path, known: Receipt, mode: int) -> Iterator[None]:
    """Write them, and take them back if the save fails."""
    written = []
    try:
        for path, data in files:
            write_atomically(folder / path, data, mode)
            written += [path] * (path not in known.intact)
        for place in {(folder / path).parent for path in written}:
            sync_folder(place)
        yield
    except OSError:
        for path in written:
            (folder / path).unlink(missing_ok=True)
        raise


def _sweep(
    folder: Path, keep: Collection[str], intact: Collection[str], expired_before: float, catalogue: str | None
) -> None:
    """Remove svmem's other files, and what a killed save left. One that was altered stays until it expires."""
    for place, read in ((FRAMES, read_frame), (ARCHIVE, read_frame), (TRANSCRIPT, read_page)):
        for path, time in named_files(folder, place).items():
            if path not in keep and (time < expired_before or path in intact or read(folder, path)):
                (folder / path).unlink()
    for place in ("", FRAMES, ARCHIVE, TRANSCRIPT):
        for partial in (folder / place).glob(f"{TEMPORARY_PREFIX}*"):
            partial.unlink()
    with suppress(OSError):  # unless it is in use
        (folder / TRANSCRIPT).rmdir()
    if catalogue:
        database.keep_only(folder, {catalogue, *keep})
    elif (folder / DATABASE).exists():
        database.remove(folder)
        with suppress(OSError):
            (folder / ARCHIVE).rmdir()


def _write_if_changed(path: Path, data: bytes, mode: int) -> None:
    if _size(path) != len(data) or path.read_bytes() != data:
        write_atomically(path, data, mode)


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise FolderInUse(f"another process is writing to {folder}") from None
    except OSError as error:
        raise StoreError(f"cannot save to {folder}: {error.strerror}") from error
