"""One memory for each video of a folder.

A memory appears under its video's name only when it is finished. Until then it is saved in a
hidden folder, from which a later run goes on.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from svmem.errors import StoreError
from svmem.lab.workers import Failure, Workers
from svmem.memory import Memory, Recorder, Settings, store
from svmem.memory.recorder import FILE_SAVE_SECONDS
from svmem.memory.store.manifest import Manifest
from svmem.sources import Source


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

    store.check_free(final, None, overwrite=True)
    earlier = store.read_manifest(final) if store.is_memory(final) and not batch.overwrite else None
    if earlier and (difference := _difference(earlier, batch, source)):
        return Failure(f"{final} holds a memory {difference}; replace it with --overwrite")
    if earlier and earlier.bookmarks[0].length == source.length:
        if unfinished.exists():
            store.erase(unfinished)
        return Outcome("skipped", earlier.seen, [frame.time for frame in earlier.frames])

    memory = _go_on(batch, source, [] if batch.overwrite else [unfinished, final])
    with Recorder(memory, unfinished, overwrite=True, every=FILE_SAVE_SECONDS) as recorder:
        try:
            memory.watch(source, resume=True)
        finally:
            if not memory.seen:
                recorder.erase()
        memory.save(final, overwrite=batch.overwrite or earlier is not None)
        recorder.erase()
    return Outcome("watched", memory.seen, [frame.time for frame in memory.frames])


def _go_on(batch: Batch, source: Source, folders: Sequence[Path]) -> Memory:
    """From the first of the folders that holds the beginning of this very job, or else afresh."""
    begun = (
        one for one in folders if store.is_memory(one) and not _difference(store.read_manifest(one), batch, source)
    )
    return Memory.open(next(begun, None), batch.settings, batch.device)


def _difference(manifest: Manifest, batch: Batch, source: Source) -> str | None:
    if len(manifest.bookmarks) != 1 or manifest.bookmarks[0].watched_of(source) is None:
        return "of another video"
    for name, wanted in batch.settings:
        if (stored := getattr(manifest.settings, name)) != wanted:
            return f"whose {name} is {stored}, not {wanted}"
    return None
