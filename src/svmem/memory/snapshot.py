"""A whole memory at one moment."""

from dataclasses import dataclass, field

from svmem.frame import Frame
from svmem.memory.settings import Settings
from svmem.models.encoder.reuse import Encoding
from svmem.selectors.base import State
from svmem.sources.position import Position


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    position: Position = field(default_factory=Position)
    frames: list[Frame] = field(default_factory=list)
    """The kept ones, oldest first."""
    newest: Frame | None = None
    encoding: Encoding | None = None
    state: State = field(default_factory=dict)
    """The selector's."""
    changes: int = 0

    @property
    def pictured(self) -> list[Frame]:
        """Every frame that it has a picture of."""
        return self.frames if self.newest is None or self.newest in self.frames else [*self.frames, self.newest]
