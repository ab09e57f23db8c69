"""Writing files safely: whole or not at all, and for their owner's eyes."""

import hashlib
import os
import secrets
from pathlib import Path

TEMPORARY_PREFIX = ".svmem-partial-"
PRIVATE, ORDINARY = 0o600, 0o666


def write_atomically(path: Path, data: bytes, mode: int = ORDINARY) -> None:
    """A kill or a full disk leaves either the old file or the new."""
    temporary = path.with_name(TEMPORARY_PREFIX + secrets.token_hex(8))
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def make_private_folder(folder: Path) -> None:
    """With any parents that are missing. A folder that exists stays as it is."""
    for path in (*reversed(folder.parents), folder):
        if not path.is_dir():
            path.mkdir(0o700, exist_ok=True)


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def sync_folder(folder: Path) -> None:
    """Make the renames in it survive a power cut. Windows cannot open a folder, and journals them."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
