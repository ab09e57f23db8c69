"""A memory on disk. docs/architecture.md describes the folder."""

from svmem.memory.store.folder import (
    CONTACT_SHEET,
    MANIFEST,
    check_free,
    claim,
    erase,
    frame_path,
    is_memory,
    load,
    read_manifest,
    save,
)
from svmem.memory.store.manifest import Settings, Snapshot

__all__ = [
    "CONTACT_SHEET",
    "MANIFEST",
    "Settings",
    "Snapshot",
    "check_free",
    "claim",
    "erase",
    "frame_path",
    "is_memory",
    "load",
    "read_manifest",
    "save",
]
