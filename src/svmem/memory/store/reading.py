"""Reading a memory folder, or as much of it as is left."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from svmem.common.files import short_digest
from svmem.errors import DamagedMemory, StoreError, StoreWarning
from svmem.frame import Frame
from svmem.memory.archive import ArchiveState
from svmem.memory.events import EventLog
from svmem.memory.snapshot import Snapshot
from svmem.memory.store.archive_reading import read_archive
from svmem.memory.store.contact_sheet import sheet_condition
from svmem.memory.store.layout import (
    CONTACT_SHEET,
    FRAMES,
    MANIFEST,
    SPARE,
    Receipt,
    frame_path,
    is_memory,
    named_files,
    read_frame,
    some_are,
    stamp,
)
from svmem.memory.store.manifest import Manifest
from svmem.memory.store.pages import known_path, read_transcript, salvage_transcript
from svmem.memory.transcript import Transcript

_READ_TRIES = 20


@dataclass(frozen=True)
class Loaded:
    snapshot: Snapshot
    receipt: Receipt
    damage: list[str]

    def warn(self) -> None:
        for problem in self.damage:
            warnings.warn(problem, StoreWarning, stacklevel=1)


def load(folder: Path) -> Loaded:
    """Safe while another process saves: the K frames' bytes are read now, as it may remove them, but not decoded."""
    if not is_memory(folder):
        raise StoreError(f"{folder} holds no memory: it has no {MANIFEST}")
    with _reading(folder):
        for _ in range(_READ_TRIES):
            loaded = _read(folder, text := (folder / MANIFEST).read_bytes())
            if not loaded.damage or text == (folder / MANIFEST).read_bytes():  # or a newer save swept a frame away
                return loaded
    raise StoreError(f"{folder} changes faster than it can be read")


def salvage(folder: Path) -> tuple[list[Frame], ArchiveState, EventLog, Transcript, Receipt]:
    """The pictures, oldest first, the archive, the events and the transcript, for when nothing says what they are."""
    with _reading(folder):
        frames = {frame.time: frame for path in named_files(folder, FRAMES) if (frame := read_frame(folder, path))}
        receipt = Receipt(short_digest((folder / MANIFEST).read_bytes()))
        return (
            [frames[time] for time in sorted(frames)],
            *read_archive(folder, None)[:2],
            salvage_transcript(folder),
            receipt,
        )


def _read(folder: Path, text: bytes) -> Loaded:
    manifest, damage = _manifest_or_spare(folder, text)
    frames, lost = {}, []
    for entry in manifest.entries:
        if frame := read_frame(folder, entry.path):
            frames[entry.time] = Frame(entry.time, frame.picture, entry.clock)
        else:
            lost.append(entry.path)
    if lost:
        damage.append(f"{some_are(folder, lost)} missing or damaged; going on with the other frames")
    if (sheet := sheet_condition(folder / CONTACT_SHEET)) == "damaged":
        damage.append(f"{folder / CONTACT_SHEET} is damaged; the next save draws it again")
    name = manifest.archive
    archive, log, problems = read_archive(folder, name) if name else (ArchiveState(), EventLog(), [])
    transcript, more_problems = read_transcript(folder, manifest.transcript, manifest.heard)
    damage += problems + more_problems

    snapshot = replace(manifest.snapshot(frames), archive=archive, transcript=transcript, log=log)
    paths = [*(entry.path for entry in manifest.entries if entry.path not in lost), *map(frame_path, snapshot.archived)]
    intact = {path: stamp(folder / path) for path in (*paths, *filter(None, map(known_path, transcript.pages)))}
    drawn = tuple(entry.path for entry in manifest.frames)
    receipt = Receipt(short_digest(text), intact, drawn, changes=None if damage or sheet == "absent" else 0)
    return Loaded(snapshot, receipt, damage)


def _manifest_or_spare(folder: Path, text: bytes) -> tuple[Manifest, list[str]]:
    try:
        return Manifest.parse(text, folder / MANIFEST), []
    except DamagedMemory as error:
        with suppress(FileNotFoundError, DamagedMemory):
            return Manifest.parse((folder / SPARE).read_bytes(), folder / SPARE), [f"{error}; using its spare copy"]
        raise


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot read {error.filename or folder}: {error.strerror or error}") from error
