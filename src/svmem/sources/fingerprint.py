"""Knowing a source by its content, even after it has grown."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

_BLOCK = 16 << 10


def digest_file(path: Path, length: int, blocks: int = 256, start: int = 0) -> str:
    """A hash of `length` bytes from `start` on: all of them up to 4 MB, else evenly spread blocks."""
    digest = hashlib.sha256(str(length).encode())
    with path.open("rb") as file:
        if length <= blocks * _BLOCK:
            file.seek(start)
            digest.update(file.read(length))
        else:
            for block in range(blocks):
                file.seek(start + block * (length - _BLOCK) // (blocks - 1))
                digest.update(file.read(_BLOCK))
    return digest.hexdigest()


def digest_parts(parts: Sequence[Path]) -> str:
    """A hash of the images of a folder, or the segments of a playlist."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(digest_part(part).encode())
    return digest.hexdigest()


def digest_part(part: Path) -> str:
    """Empty for one that cannot be read: a camera may delete its oldest images at any moment."""
    try:
        return digest_file(part, part.stat().st_size, blocks=2)
    except OSError:
        return ""


def playlist_segments(path: Path) -> list[Path]:
    """The files that an HLS playlist names. Two playlists can read the same and play different video."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    named = [path.parent / line.strip() for line in lines if line.strip() and not line.startswith("#")]
    return [part for part in named if part.is_file()]
