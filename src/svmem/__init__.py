"""Watch a video of any length, keep a bounded memory of it, and search it or answer questions from it."""

from svmem.asking import Answer, Hit
from svmem.errors import (
    InputError,
    ModelError,
    SpeechWarning,
    StoreError,
    StoreWarning,
    SvmemError,
    VideoError,
    VideoWarning,
)
from svmem.frame import Frame
from svmem.memory import Memory, Recorder
from svmem.memory.events import Event
from svmem.models.vlm import load_model
from svmem.selectors import Observation, Selector
from svmem.sound import Passage
from svmem.sources import Source

__all__ = [
    "Answer",
    "Event",
    "Frame",
    "Hit",
    "InputError",
    "Memory",
    "ModelError",
    "Observation",
    "Passage",
    "Recorder",
    "Selector",
    "Source",
    "SpeechWarning",
    "StoreError",
    "StoreWarning",
    "SvmemError",
    "VideoError",
    "VideoWarning",
    "load_model",
]
