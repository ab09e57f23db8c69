"""Strictly online rules: from a frame's features to "discard" or "replace slot k"."""

from svmem.models.observation import Observation
from svmem.selectors.base import Selector
from svmem.selectors.coverage import Coverage
from svmem.selectors.distinct import Distinct
from svmem.selectors.fifo import Fifo
from svmem.selectors.flash_vstream import FlashVStream
from svmem.selectors.ma_lmm import MaLmm
from svmem.selectors.merge import Merge
from svmem.selectors.reservoir import Reservoir
from svmem.selectors.timechat_online import TimeChatOnline

__all__ = ["RULES", "Observation", "Selector"]

RULES: dict[str, type[Selector]] = {
    "distinct": Distinct,
    "merge": Merge,
    "coverage": Coverage,
    "fifo": Fifo,
    "reservoir": Reservoir,
    "timechat-online": TimeChatOnline,
    "flash-vstream": FlashVStream,
    "ma-lmm": MaLmm,
}
