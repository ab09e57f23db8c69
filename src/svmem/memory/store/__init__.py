"""A memory on disk. docs/architecture.md describes the folder."""

from svmem.memory.store.folder import (
    CONTACT_SHEET,
    MANIFEST,
    Receipt,
    check_free,
    claim,
    erase,
    frame_path,
    is_memory,
    load,
    read_manifest,
    save,
)

__all__ = [
    "CONTACT_SHEET",
    "MANIFEST",
    "Receipt",
    "check_free",
    "claim",
    "erase",
    "frame_path",
    "is_memory",
    "load",
    "read_manifest",
    "save",
]
