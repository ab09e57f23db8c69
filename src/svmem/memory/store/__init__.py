"""A memory on disk. docs/architecture.md describes the folder."""

from svmem.memory.store.layout import CONTACT_SHEET, MANIFEST, Receipt, frame_path, is_memory, memories_under, paths_of
from svmem.memory.store.reading import Loaded, load, salvage
from svmem.memory.store.writing import check_free, claim, erase, save

__all__ = [
    "CONTACT_SHEET",
    "MANIFEST",
    "Loaded",
    "Receipt",
    "check_free",
    "claim",
    "erase",
    "frame_path",
    "is_memory",
    "load",
    "memories_under",
    "paths_of",
    "salvage",
    "save",
]
