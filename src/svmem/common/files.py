"""Writing a file so that a kill or a full disk leaves either the old one or the new."""

import os
import secrets
from pathlib import Path

TEMPORARY_PREFIX = ".svmem-partial-"


def write_atomically(path: Path, data: bytes, durable: bool = True) -> None:
    temporary = path.with_name(TEMPORARY_PREFIX + secrets.token_hex(8))
    try:
        with temporary.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Make the renames in it survive a power cut. Windows cannot open a folder, and journals them."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
