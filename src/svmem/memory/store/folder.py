"""Reading and writing a memory folder.

Frames are named after their content and never rewritten, so replacing `memory.json` is the one
step that commits a save. The name also proves that svmem wrote a file, before it removes one.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy
from filelock import FileLock, Timeout
from pydantic import ValidationError
from safetensors import SafetensorError

from svmem.common.files import TEMPORARY_PREFIX, sync_folder, write_atomically
from svmem.errors import StoreError, first_problem
from svmem.frame import Frame
from svmem.memory.snapshot import Snapshot
from svmem.memory.store.contact_sheet import contact_sheet_jpeg, is_contact_sheet
from svmem.memory.store.manifest import FORMAT, FRAME_PATH, VERSION, FrameEntry, Header, Manifest
from svmem.models.encoder.reuse import Encoding
from svmem.sources.position import Instant, Position

MANIFEST = "memory.json"
CONTACT_SHEET = "contact-sheet.jpg"
_LOCK = ".svmem.lock"
_READ_TRIES = 20


@dataclass(frozen=True)
class Receipt:
    """What a caller knows of a folder, from loading it or from saving to it."""

    revision: str
    changes: int = 0
    """Those of the snapshot that it holds."""


def is_memory(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def frame_path(frame: Frame) -> str:
    return f"frames/{frame.time:010.3f}s-{_digest(frame.jpeg)}.jpg"


def check_free(folder: Path, revision: str | None, overwrite: bool) -> None:
    """Refuse to replace anything but the `revision` that the caller itself loaded or saved."""
    if folder.exists() and not folder.is_dir():
        raise StoreError(f"{folder} is a file, not a folder")
    if is_memory(folder) and not overwrite and _digest((folder / MANIFEST).read_bytes()) != revision:
        if revision:
            raise StoreError(f"something else has changed the memory in {folder}; it was left as it is")
        raise StoreError(f"{folder} already holds a memory; go on with --resume, or replace it with --overwrite")
    if (folder / CONTACT_SHEET).exists() and not is_contact_sheet(folder / CONTACT_SHEET):
        raise StoreError(f"{folder / CONTACT_SHEET} was not written by svmem; move it, or choose another folder")


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Be the only process that writes to the folder. The lock ends with the process, however that ends."""
    lock = FileLock(folder.resolve() / _LOCK, timeout=0, thread_local=False, is_singleton=True)
    try:
        (folder / "frames").mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StoreError(f"another process is writing to {folder}") from None
    except OSError as error:
        raise StoreError(f"cannot save to {folder}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def save(snapshot: Snapshot, folder: Path, earlier: Receipt | None, overwrite: bool, redraw: bool) -> Receipt:
    """Without `redraw`, the contact sheet is left until the frames change."""
    revision = earlier.revision if earlier else None
    try:
        check_free(folder, revision, overwrite)
        with claim(folder):
            check_free(folder, revision, overwrite)
            try:
                return Receipt(_commit(snapshot, folder, redraw), snapshot.changes)
            finally:
                with suppress(OSError, StoreError):
                    _sweep(folder)
    except OSError as error:
        raise StoreError(f"cannot save to {folder}: {error.strerror}") from error


def erase(folder: Path) -> None:
    """Remove all that svmem wrote there, and the folder too if nothing else is in it."""
    with claim(folder):
        (folder / MANIFEST).unlink(missing_ok=True)
        _sweep(folder)
        if (folder / CONTACT_SHEET).exists() and is_contact_sheet(folder / CONTACT_SHEET):
            (folder / CONTACT_SHEET).unlink()
    (folder / _LOCK).unlink(missing_ok=True)
    with suppress(OSError):
        (folder / "frames").rmdir()
        folder.rmdir()


def load(folder: Path) -> tuple[Snapshot, Receipt]:
    """Safe while another process saves."""
    if not is_memory(folder):
        raise StoreError(f"{folder} holds no memory: it has no {MANIFEST}")
    try:
        text = (folder / MANIFEST).read_bytes()
        for _ in range(_READ_TRIES):
            with suppress(FileNotFoundError):
                return _read(text, folder), Receipt(_digest(text))
            text = (folder / MANIFEST).read_bytes()  # a newer save may have swept a frame away
        return _read(text, folder), Receipt(_digest(text))
    except OSError as error:
        raise StoreError(f"cannot read {error.filename or folder}: {error.strerror or error}") from error


def read_manifest(folder: Path) -> Manifest:
    return _parse((folder / MANIFEST).read_bytes(), folder)


def _commit(snapshot: Snapshot, folder: Path, redraw: bool) -> str:
    def entry(frame: Frame) -> FrameEntry:
        path = frame_path(frame)
        if not _is_intact(folder, path):
            write_atomically(folder / path, frame.jpeg)
        return FrameEntry(time=frame.time, path=path, clock=frame.clock)

    manifest = Manifest(
        format=FORMAT,
        version=VERSION,
        seen=int(snapshot.state["seen"]),
        frames=[entry(frame) for frame in snapshot.frames],
        newest=entry(snapshot.newest) if snapshot.newest else None,
        last_clock=snapshot.position.taken.clock if snapshot.position.taken else None,
        settings=snapshot.settings,
        bookmarks=list(snapshot.position.bookmarks),
        state=base64.b64encode(safetensors.numpy.save(snapshot.state)),
        reference=base64.b64encode(snapshot.encoding.to_bytes()) if snapshot.encoding else None,
    )
    sync_folder(folder / "frames")
    text = manifest.model_dump_json(indent=2).encode()
    if redraw or not is_memory(folder) or read_manifest(folder).frames != manifest.frames:
        write_atomically(folder / CONTACT_SHEET, contact_sheet_jpeg(snapshot))
    write_atomically(folder / MANIFEST, text)
    sync_folder(folder)
    return _digest(text)


def _sweep(folder: Path) -> None:
    """Remove svmem's own files that the manifest does not list, also those that a killed save left."""
    listed = {entry.path for entry in read_manifest(folder).entries} if is_memory(folder) else ()
    for path in [*folder.iterdir(), *(folder / "frames").iterdir()]:
        name = path.relative_to(folder).as_posix()
        if path.name.startswith(TEMPORARY_PREFIX) or (name not in listed and _is_intact(folder, name)):
            path.unlink()


def _read(text: bytes, folder: Path) -> Snapshot:
    manifest = _parse(text, folder)
    frames = {}
    for entry in manifest.entries:
        jpeg = (folder / entry.path).read_bytes()
        if not entry.path.endswith(f"-{_digest(jpeg)}.jpg"):
            raise StoreError(f"{folder / entry.path} is damaged: it is not the picture that was saved")
        frames[entry.time] = Frame.from_jpeg(entry.time, jpeg, entry.clock)
    try:
        state = safetensors.numpy.load(manifest.state)
        encoding = Encoding.from_bytes(manifest.reference) if manifest.reference else None
        last_time = float(state["last_time"]) if state["seen"] else None
        # A frame may have expired while the memory was open without its selector.
        consistent = {entry.time for entry in manifest.frames} <= set(state["times"].tolist())
    except (SafetensorError, KeyError, TypeError, ValueError):
        consistent = False
    if not consistent or len(manifest.frames) > manifest.settings.capacity:
        raise StoreError(f"{folder / MANIFEST} is damaged: its state does not match its frames")
    kept = [frames[entry.time] for entry in manifest.frames]
    newest = frames[manifest.newest.time] if manifest.newest else None
    taken = None if manifest.last_clock is None else Instant.at(manifest.last_clock)
    position = Position(last_time, taken, tuple(manifest.bookmarks))
    return Snapshot(manifest.settings, position, kept, newest, encoding, state)


def _parse(text: bytes, folder: Path) -> Manifest:
    try:
        document = json.loads(text)
        header = Header.model_validate(document)
        if header.format != FORMAT:
            raise StoreError(f"{folder / MANIFEST} is not an svmem memory")
        if header.version != VERSION:
            raise StoreError(f"{folder / MANIFEST} has format version {header.version}, not {VERSION}; upgrade svmem")
        return Manifest.model_validate(document)
    except ValueError as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else error
        raise StoreError(f"{folder / MANIFEST} is damaged or not an svmem memory ({problem})") from None


def _is_intact(folder: Path, path: str) -> bool:
    match = re.fullmatch(FRAME_PATH, path)
    return bool(match and (folder / path).is_file() and _digest((folder / path).read_bytes()) == match[1])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
