"""Strictly online rules: from a frame's features to "discard" or "replace slot k"."""

from svmem.observation import Observation
from svmem.selectors.base import Selector
from svmem.selectors.coverage import Coverage
from svmem.selectors.fifo import Fifo
from svmem.selectors.merge import Merge
from svmem.selectors.reservoir import Reservoir

__all__ = ["DEFAULT_SELECTOR", "RULES", "Observation", "Selector"]

DEFAULT_SELECTOR = "merge"
RULES: dict[str, type[Selector]] = {
    "merge": Merge,
    "coverage": Coverage,
    "fifo": Fifo,
    "reservoir": Reservoir,
}
