"""Any source as upright frames with true times, one per interval."""

from svmem.video.sampling import Sampling
from svmem.video.source import Source, SourceLike, open_sources

__all__ = ["Sampling", "Source", "SourceLike", "open_sources"]
