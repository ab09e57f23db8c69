"""The transcript on disk: a JSON file for each page, named after its content as frames are."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from svmem.common.files import short_digest
from svmem.memory.store.layout import TRANSCRIPT, Seconds, UnixTime, digest_in, named_files, some_are
from svmem.memory.transcript import Page, Transcript
from svmem.models.matching.passages import PASSAGE_WIDTH
from svmem.sound import Passage


class PassageEntry(BaseModel):
    start: Seconds
    end: Seconds
    text: Annotated[str, Field(min_length=1)]
    clock: UnixTime = None
    meaning: Annotated[str, Field(pattern=f"^[A-Za-z0-9+/]{{{PASSAGE_WIDTH * 2 * 4 // 3}}}$")] | None = None


class _Named(NamedTuple):
    indexed: int
    path: str


_ENTRIES = TypeAdapter(Annotated[list[PassageEntry], Field(min_length=1)])
_names: WeakKeyDictionary[Page, _Named] = WeakKeyDictionary()


def known_path(page: Page) -> str | None:
    """If it is as it was when last written or read."""
    named = _names.get(page)
    return named.path if named and named.indexed == page.indexed else None


def page_file(page: Page) -> tuple[str, bytes]:
    entries = [
        PassageEntry(
            start=one.start,
            end=one.end,
            text=one.text,
            clock=one.clock,
            meaning=base64.b64encode(one.meaning).decode() if one.meaning else None,
        )
        for one in page.passages
    ]
    data = _ENTRIES.dump_json(entries, indent=1, exclude_none=True)
    path = f"{TRANSCRIPT}/{page.start:010.3f}s-{short_digest(data)}.json"
    _names[page] = _Named(sum(entry.meaning is not None for entry in entries), path)
    return path, data


def read_page(folder: Path, path: str) -> Page | None:
    """None if it is gone, or is not what was saved."""
    try:
        data = (folder / path).read_bytes()
        entries = _ENTRIES.validate_json(data) if short_digest(data) == digest_in(path) else None
    except FileNotFoundError, NotADirectoryError, IsADirectoryError, ValidationError:
        return None
    if entries is None:
        return None
    meanings = (base64.b64decode(entry.meaning) if entry.meaning else None for entry in entries)
    page = Page(Passage(e.start, e.end, e.text, e.clock, meaning) for e, meaning in zip(entries, meanings, strict=True))
    _names[page] = _Named(page.indexed, path)
    return page


def read_transcript(folder: Path, paths: Iterable[str], heard: Mapping[int, float]) -> tuple[Transcript, list[str]]:
    """With what is wrong with it."""
    pages = {path: read_page(folder, path) for path in paths}
    lost = [path for path, page in pages.items() if page is None]
    damage = [f"{some_are(folder, lost)} missing or damaged; going on with the rest of the transcript"] if lost else []
    return Transcript(list(filter(None, pages.values())), heard), damage


def salvage_transcript(folder: Path) -> Transcript:
    found, _ = read_transcript(folder, named_files(folder, TRANSCRIPT), {})
    return Transcript().with_more(list(dict.fromkeys(found.passages)))
