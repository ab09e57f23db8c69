"""From a folder back to a memory that can go on."""

import gc
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from svmem.common.instant import Instant
from svmem.errors import DamagedMemory, StoreError, StoreWarning
from svmem.frame import Frame
from svmem.limits import MAX_CAPACITY
from svmem.memory import store
from svmem.memory.archive import ArchiveState
from svmem.memory.contents import Contents
from svmem.memory.ingest import ingest
from svmem.memory.migration import state_for
from svmem.memory.settings import DEFAULT_ARCHIVE, DEFAULT_CAPACITY, Settings
from svmem.memory.snapshot import Snapshot
from svmem.models.encoder import load_encoder
from svmem.selectors.catalog import SelectorLike, reopen_selector
from svmem.sources.position import Position

_LONG_CLOSED_SECONDS, _SETTLING_SECONDS = 3600, 3


def reopen(
    folder: Path, wanted: Settings, selector: SelectorLike | None, device: str
) -> tuple[Contents, store.Receipt]:
    try:
        with _without_collecting():
            loaded = store.load(folder)
    except DamagedMemory as error:
        frames, archive, log, transcript, receipt = store.salvage(folder)
        if not 0 < len(frames) <= MAX_CAPACITY + 1:
            raise
        contents = _rebuilt(frames, archive, wanted, selector, device)
        contents.transcript, contents.log = transcript, log.interrupted().within(contents.settings.archive)
        lost = "their clock times, the settings and how far each file was watched are lost"
        warnings.warn(
            f"{error}; going on with the {len(frames)} pictures there, but {lost}", StoreWarning, stacklevel=1
        )
        return contents, replace(receipt, changes=contents.changes)

    saved = loaded.snapshot
    reopened = reopen_selector(str(saved.settings.selector), selector, saved.settings.capacity)
    saved.settings.check_fits(wanted, f"the memory in {folder}")
    try:
        reopened.restore(state_for(reopened, saved))
    except KeyError as error:
        raise StoreError(f"{folder / store.MANIFEST} is damaged: its state lacks {error}") from None
    loaded.warn()
    contents = Contents(reopened, _after_a_second_look(saved, saved.settings.changed_by(wanted, "horizon").horizon))
    contents.change(
        wanted, "fade", "horizon", "archive", "speech", "speech_model"
    )  # first, as a horizon that is lifted must delete nothing
    contents.expire()
    return contents, loaded.receipt


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A large archive is many objects and no garbage. Searching them for some would take a third of the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _after_a_second_look(saved: Snapshot, horizon: float | None) -> Snapshot:
    """Only the system clock knows how long a memory lay closed. Before a long time deletes frames, read it again."""
    position, taken, frames = saved.position, saved.position.taken, [*saved.pictured, *saved.archived]
    deletes = horizon is not None and any(frame.time < position.now - horizon for frame in frames)
    if not (deletes and taken and taken.age > _LONG_CLOSED_SECONDS):
        return saved
    _let_the_clock_settle()
    again = Instant.at(taken.clock)
    return replace(saved, position=replace(position, taken=again)) if again.age < taken.age else saved


@cache
def _let_the_clock_settle() -> None:
    """Once in a process, however many memories it opens."""
    time.sleep(_SETTLING_SECONDS)


def _rebuilt(
    frames: list[Frame], archive: ArchiveState, wanted: Settings, selector: SelectorLike | None, device: str
) -> Contents:
    roomy = Settings(capacity=max(DEFAULT_CAPACITY, min(len(frames), MAX_CAPACITY)))
    contents = Contents.empty(roomy.changed_by(wanted).changed_by(Settings(archive=0)), selector)
    encoder = contents.settings.encoder
    batches = ([Position().then(frame)] for frame in frames)
    ingest(batches, contents, lambda: load_encoder(encoder, device) if encoder else None)
    size = max(DEFAULT_ARCHIVE, len(archive.moments)) if archive.moments else 0
    # A lost frame may have been the last, and the next must come after all that is archived.
    last = max([frames[-1].time, *(moment.spans[-1][1] for moment in archive.moments)])
    settings = contents.settings.changed_by(Settings(archive=size))
    rebuilt = replace(contents.snapshot(), settings=settings, position=Position(last), archive=archive)
    contents = Contents(contents.selector, rebuilt)
    contents.change(wanted, "archive")
    return contents
