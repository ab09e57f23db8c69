"""Watch a video of any length, keep K frames, and answer questions from them."""

from svmem.errors import InputError, ModelError, StoreError, SvmemError, VideoError, VideoWarning
from svmem.frame import Frame
from svmem.memory import Memory
from svmem.recorder import Recorder
from svmem.selectors import Observation, Selector
from svmem.video import Source
from svmem.vlm import Answer, load_model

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
    "SvmemError",
    "VideoError",
    "VideoWarning",
    "load_model",
]
