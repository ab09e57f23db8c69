"""Selectors for comparison only: they see the whole video so far, the question, or both."""

from svmem.selectors.offline.aks import Aks
from svmem.selectors.offline.base import OfflineSelector, QuerySelector
from svmem.selectors.offline.clustering import Clustering
from svmem.selectors.offline.mllm_selector import MllmSelector
from svmem.selectors.offline.random_frames import RandomFrames
from svmem.selectors.offline.streamchat import StreamChat
from svmem.selectors.offline.uniform import Uniform

__all__ = ["OFFLINE_RULES", "OfflineSelector", "QuerySelector"]

OFFLINE_RULES: dict[str, type[OfflineSelector | QuerySelector]] = {
    "uniform": Uniform,
    "random": RandomFrames,
    "clustering": Clustering,
    "streamchat": StreamChat,
    "aks": Aks,
    "mllm-selector": MllmSelector,
}
