"""One memory for each video of a folder.

A memory appears under its video's name only when it is finished. Until then it is saved in a
hidden folder, from which a later run goes on.
"""

import hashlib
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from svmem.errors import DamagedMemory, StoreError, StoreWarning
from svmem.lab.workers import Failure, Workers
from svmem.memory import Memory, Recorder, Settings, store
from svmem.memory.recorder import FILE_SAVE_SECONDS
from svmem.memory.snapshot import Snapshot
from svmem.sources import Source
from svmem.sources.bookmarks import Reading


@dataclass(frozen=True)
class Batch:
    folder: Path
    output: Path
    settings: Settings
    device: str
    overwrite: bool = False

    def memory_of(self, video: Path) -> Path:
        """It keeps the suffix, since `a.mp4` and `a.mkv` may lie side by side."""
        return self.output / video.relative_to(self.folder)


@dataclass(frozen=True)
class Outcome:
    status: Literal["watched", "skipped", "failed"]
    seen: int = 0
    times: list[float] = field(default_factory=list)
    error: str | None = None


def watch_all(batch: Batch, videos: Sequence[Path], workers: Workers) -> Iterator[tuple[Path, Outcome]]:
    for index, outcome in workers.attempts(partial(_attempt, batch), videos):
        yield videos[index], Outcome("failed", error=outcome.message) if isinstance(outcome, Failure) else outcome


def _attempt(batch: Batch, video: Path) -> Outcome | Failure:
    try:
        return _watch(batch, video)
    except DamagedMemory as error:
        return Failure(f"{error}; delete that folder to have its video watched again")
    except StoreError as error:
        return Failure(str(error))
    except OSError as error:
        return Failure(f"{error.filename or video}: {error.strerror}")


def _watch(batch: Batch, video: Path) -> Outcome | Failure:
    if video.exists() and not video.is_file():
        return Failure(f"{video} is a pipe or a device, not a file")
    source, final = Source(video), batch.memory_of(video)
    name = hashlib.sha256(os.fsencode(video.relative_to(batch.folder))).hexdigest()[:16]
    unfinished = batch.output / f".unfinished-{name}"

    store.check_free(final, overwrite=True)
    earlier = store.load(final) if store.is_memory(final) and not batch.overwrite else None
    if earlier and (difference := _difference(earlier.snapshot, batch, source)):
        return Failure(f"{final} holds a memory {difference}; replace it with --overwrite")
    if earlier and earlier.damage:
        warnings.warn(f"{final} is damaged, so its video is watched again", StoreWarning, stacklevel=1)
    elif earlier and earlier.snapshot.position.bookmarks[0].length == source.length:
        if unfinished.exists():
            store.erase(unfinished)
        return Outcome("skipped", int(earlier.snapshot.state["seen"]), [one.time for one in earlier.snapshot.frames])

    begun = (one for one in (unfinished, final) if not batch.overwrite and _holds_beginning(one, batch, source))
    memory = Memory.open(next(begun, None), batch.settings, batch.device)
    with Recorder(memory, unfinished, overwrite=True, every=FILE_SAVE_SECONDS) as recorder:
        try:
            memory.watch(source, resume=True).index()
        finally:
            if not memory.seen:
                recorder.erase()
        if memory.health.has_unheard:
            return Failure(f"{video}: {memory.health.speech_problem}; run again, or add --no-speech")
        memory.save(final, overwrite=batch.overwrite or earlier is not None)
        recorder.erase()
    return Outcome("watched", memory.seen, [frame.time for frame in memory.frames])


def _holds_beginning(folder: Path, batch: Batch, source: Source) -> bool:
    """Of this very job, and whole."""
    try:
        loaded = store.load(folder)
    except StoreError:
        return False
    return not (loaded.damage or _difference(loaded.snapshot, batch, source))


def _difference(saved: Snapshot, batch: Batch, source: Source) -> str | None:
    bookmarks = saved.position.bookmarks
    if len(bookmarks) != 1 or Reading(source, batch.settings.fps).watched_by(bookmarks[0]) is None:
        return "of another video"
    for name, wanted in batch.settings.given().items():
        if (stored := getattr(saved.settings, name)) != wanted:
            return f"whose {name} is {stored}, not {wanted}"
    return None
