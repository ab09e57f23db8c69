"""From a folder back to a memory that can go on."""

from pathlib import Path

from svmem.errors import StoreError
from svmem.memory import store
from svmem.memory.contents import Contents
from svmem.memory.settings import Settings
from svmem.selectors.catalog import SelectorLike, reopen_selector


def reopen(folder: Path, wanted: Settings, selector: SelectorLike | None) -> tuple[Contents, store.Receipt]:
    saved, receipt = store.load(folder)
    reopened = reopen_selector(str(saved.settings.selector), selector, saved.settings.capacity)
    saved.settings.check_fits(wanted, f"the memory in {folder}")
    try:
        reopened.restore(saved.state)
    except KeyError as error:
        raise StoreError(f"{folder / store.MANIFEST} is damaged: its state lacks {error}") from None
    contents = Contents(reopened, saved)
    contents.expire()
    contents.change(wanted, "fade", "horizon")
    return contents, receipt
