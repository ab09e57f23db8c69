"""The files of a memory folder.

Frames and pages are named after their content and never rewritten, so replacing `memory.json` is the one
step that commits a save. The name also proves that svmem wrote a file, before it removes one.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from svmem.frame import Frame, JpegPicture
from svmem.limits import MAX_SECONDS
from svmem.memory.archive import ArchivedPicture

MANIFEST = "memory.json"
SPARE = ".memory.json.spare"
SET_ASIDE = "memory.json.damaged"
CONTACT_SHEET = "contact-sheet.jpg"
LOCK = ".svmem.lock"
FRAMES = "frames"
ARCHIVE = "archive"
DATABASE = f"{ARCHIVE}/svmem.sqlite"
TRANSCRIPT = "transcript"
_NAME = r"(\d+\.\d{3})s-([0-9a-f]{12})"
FRAME_PATH, ARCHIVED_PATH = rf"{FRAMES}/{_NAME}\.jpg", rf"{ARCHIVE}/{_NAME}\.jpg"
PAGE_PATH = rf"{TRANSCRIPT}/{_NAME}\.json"

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
UnixTime = Annotated[float, Field(ge=0, lt=MAX_SECONDS)] | None
Stamp = tuple[int, int] | None


@dataclass(frozen=True)
class Receipt:
    """What a caller knows of a folder from loading it or saving to it, so that the next save need not look again."""

    revision: str
    """The digest of `memory.json`."""
    intact: Mapping[str, Stamp] = field(default_factory=dict)
    """The frames that are taken to be whole, for as long as their files keep these stamps."""
    drawn: tuple[str, ...] = ()
    """Those on the contact sheet."""
    changes: int | None = 0
    """Those of the snapshot that the folder holds. None if it is in need of repair."""

    def vouches_for(self, folder: Path, path: str) -> bool:
        return (known := self.intact.get(path)) is not None and known == stamp(folder / path)


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def is_memory(folder: Path) -> bool:
    """Not for a folder that is another user's secret, such as `lost+found`."""
    return os.path.exists(folder / MANIFEST)  # noqa: PTH110 (Path raises on those)


def memories_under(folder: Path) -> Iterator[Path]:
    """At any depth, but for hidden folders, where unfinished ones lie."""
    for place, folders, files in os.walk(folder):
        folders[:] = [] if MANIFEST in files else sorted(name for name in folders if not name.startswith("."))
        if MANIFEST in files:
            yield Path(place)


def frame_path(frame: Frame) -> str:
    picture = frame.compress()
    return f"{ARCHIVE if isinstance(picture, ArchivedPicture) else FRAMES}/{frame.time:010.3f}s-{picture.digest}.jpg"


def paths_of(frame: Frame) -> list[str]:
    """A frame may be both kept and archived."""
    place, _, name = frame_path(frame).partition("/")
    return [f"{place}/{name}", f"{ARCHIVE if place == FRAMES else FRAMES}/{name}"]


def some_are(folder: Path, paths: Sequence[str]) -> str:
    """The beginning of a sentence about them."""
    return f"{folder / paths[0]}" + (f" and {len(paths) - 1} more are" if len(paths) > 1 else " is")


def digest_in(path: str) -> str:
    return re.findall(_NAME, path)[0][1]


def named_files(folder: Path, place: str) -> dict[str, float]:
    """The path of each file that is named as a frame or a page, and the time in its name."""
    suffix = "json" if place == TRANSCRIPT else "jpg"
    names = sorted(path.name for path in (folder / place).glob(f"*.{suffix}"))
    matches = (re.fullmatch(rf"{_NAME}\.{suffix}", name) for name in names)
    return {f"{place}/{match[0]}": float(match[1]) for match in matches if match}


def read_frame(folder: Path, path: str) -> Frame | None:
    """With the time in its name. None if it is gone, or is not the picture that was saved."""
    time, digest = re.findall(_NAME, path)[0]
    try:
        picture = JpegPicture((folder / path).read_bytes())
    except PermissionError:  # it may well be whole, and must not be given up
        raise
    except OSError:
        return None
    return Frame(float(time), picture) if picture.digest == digest else None
