"""What a model is shown of a memory."""

from svmem.errors import EmptyMemory
from svmem.frame import Frame
from svmem.memory import Memory


def gather_evidence(memory: Memory) -> list[Frame]:
    """The kept frames and the newest one, as of this moment."""
    if frames := memory.contents.snapshot().pictured:
        return frames
    cause = "all its frames have passed the horizon" if memory.seen else "it has seen no frames yet"
    raise EmptyMemory(f"the memory is empty; {cause}")
