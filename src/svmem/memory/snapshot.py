"""A whole memory at one moment."""

from dataclasses import dataclass, field

from svmem.frame import Frame
from svmem.memory.archive import ArchiveState, Moment
from svmem.memory.events import EventLog
from svmem.memory.settings import Settings
from svmem.memory.transcript import Transcript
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
    archive: ArchiveState = field(default_factory=ArchiveState)
    transcript: Transcript = field(default_factory=Transcript)
    log: EventLog = field(default_factory=EventLog)

    @property
    def archived(self) -> list[Moment]:
        """All whose pictures lie on disk. An event's frame may also be among the moments."""
        return [*self.archive.moments, *self.log.frames]

    @property
    def pictured(self) -> list[Frame]:
        """The kept frames and the newest."""
        return self.frames if self.newest is None or self.newest in self.frames else [*self.frames, self.newest]
