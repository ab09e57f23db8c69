"""Watch a video of any length, keep K frames, and answer questions from them."""

from svmem.asking import Answer
from svmem.errors import InputError, ModelError, StoreError, StoreWarning, SvmemError, VideoError, VideoWarning
from svmem.frame import Frame
from svmem.memory import Memory, Recorder
from svmem.models.vlm import load_model
from svmem.selectors import Observation, Selector
from svmem.sources import Source

__all__ = [
    "Answer",
    "Frame",
    "InputError",
    "Memory",
    "ModelError",
    "Observation",
    "Recorder",
    "Selector",
    "Source",
    "StoreError",
    "StoreWarning",
    "SvmemError",
    "VideoError",
    "VideoWarning",
    "load_model",
]
