"""From a folder back to a memory that can go on."""

import warnings
from dataclasses import replace
from pathlib import Path

from svmem.errors import DamagedMemory, StoreError, StoreWarning
from svmem.frame import Frame
from svmem.limits import MAX_CAPACITY
from svmem.memory import store
from svmem.memory.contents import Contents
from svmem.memory.ingest import ingest
from svmem.memory.settings import DEFAULT_CAPACITY, Settings
from svmem.models.encoder import load_encoder
from svmem.selectors.catalog import SelectorLike, reopen_selector
from svmem.sources.position import Position


def reopen(
    folder: Path, wanted: Settings, selector: SelectorLike | None, device: str
) -> tuple[Contents, store.Receipt]:
    try:
        loaded = store.load(folder)
    except DamagedMemory as error:
        frames, receipt = store.salvage(folder)
        if not 0 < len(frames) <= MAX_CAPACITY + 1:
            raise
        contents = _rebuilt(frames, wanted, selector, device)
        lost = "their clock times, the settings and how far each file was watched are lost"
        warnings.warn(
            f"{error}; going on with the {len(frames)} pictures there, but {lost}", StoreWarning, stacklevel=1
        )
        return contents, replace(receipt, changes=contents.changes)

    saved = loaded.snapshot
    reopened = reopen_selector(str(saved.settings.selector), selector, saved.settings.capacity)
    saved.settings.check_fits(wanted, f"the memory in {folder}")
    try:
        reopened.restore(saved.state)
    except KeyError as error:
        raise StoreError(f"{folder / store.MANIFEST} is damaged: its state lacks {error}") from None
    loaded.warn()
    contents = Contents(reopened, saved)
    contents.change(wanted, "fade", "horizon")  # first, as a horizon that is lifted must delete nothing
    contents.expire()
    return contents, loaded.receipt


def _rebuilt(frames: list[Frame], wanted: Settings, selector: SelectorLike | None, device: str) -> Contents:
    roomy = Settings(capacity=max(DEFAULT_CAPACITY, min(len(frames), MAX_CAPACITY)))
    contents = Contents.empty(roomy.changed_by(wanted), selector)
    encoder = contents.settings.encoder
    batches = ([Position().then(frame)] for frame in frames)
    ingest(batches, contents, lambda: load_encoder(encoder, device) if encoder else None)
    return contents
