"""A memory, the one loop that feeds it, and its folder."""

from svmem.memory.indexing import Indexer
from svmem.memory.memory import Memory
from svmem.memory.recorder import Recorder
from svmem.memory.settings import Settings

__all__ = ["Indexer", "Memory", "Recorder", "Settings"]
