"""The distinct moments that a memory keeps beside its K frames. docs/archive.md gives the rules."""

from svmem.memory.archive.archive import Archive, ArchiveState
from svmem.memory.archive.moment import ArchivedPicture, Moment, Span

__all__ = ["Archive", "ArchiveState", "ArchivedPicture", "Moment", "Span"]
