"""The files of a memory folder.

Frames are named after their content and never rewritten, so replacing `memory.json` is the one
step that commits a save. The name also proves that svmem wrote a file, before it removes one.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from svmem.frame import Frame, JpegPicture

MANIFEST = "memory.json"
SPARE = ".memory.json.spare"
SET_ASIDE = "memory.json.damaged"
CONTACT_SHEET = "contact-sheet.jpg"
LOCK = ".svmem.lock"
FRAMES = "frames"
FRAME_PATH = rf"{FRAMES}/(\d+\.\d{{3}})s-([0-9a-f]{{12}})\.jpg"

Stamp = tuple[int, int] | None


@dataclass(frozen=True)
class Receipt:
    """What a caller knows of a folder from loading it or saving to it, so that the next save need not look again."""

    revision: str
    """The digest of `memory.json`."""
    intact: Mapping[str, Stamp] = field(default_factory=dict)
    """The frames that are known to be whole, for as long as their files keep these stamps."""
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


def frame_path(frame: Frame) -> str:
    return f"{FRAMES}/{frame.time:010.3f}s-{frame.compress().digest}.jpg"


def frame_files(folder: Path) -> dict[str, float]:
    """The path of each file that is named as a frame, and the time in its name."""
    matches = (re.fullmatch(FRAME_PATH, f"{FRAMES}/{path.name}") for path in sorted((folder / FRAMES).glob("*.jpg")))
    return {match[0]: float(match[1]) for match in matches if match}


def read_frame(folder: Path, path: str) -> Frame | None:
    """With the time in its name. None if it is gone, or is not the picture that was saved."""
    time, digest = re.findall(FRAME_PATH, path)[0]
    try:
        picture = JpegPicture((folder / path).read_bytes())
    except PermissionError:  # it may well be whole, and must not be given up
        raise
    except OSError:
        return None
    return Frame(float(time), picture) if picture.digest == digest else None
