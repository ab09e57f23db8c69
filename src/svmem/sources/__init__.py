"""Any source as upright frames with true times, one per interval."""

from svmem.sources.sampling import Sampling
from svmem.sources.source import Source, SourceLike, open_sources

__all__ = ["Sampling", "Source", "SourceLike", "open_sources"]
