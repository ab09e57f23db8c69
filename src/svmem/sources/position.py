"""How far a memory has got, and the sample that takes it further."""

import time
from dataclasses import dataclass, field, replace

from svmem.common.instant import Instant
from svmem.frame import Frame, Pixels, thumbnail
from svmem.sources.bookmarks import Bookmark
from svmem.sources.playing import Playing


@dataclass(frozen=True)
class Position:
    time: float | None = None
    """Of the last frame."""
    taken: Instant | None = None
    """When that was, if it was live."""
    bookmarks: tuple[Bookmark, ...] = ()

    @property
    def now(self) -> float:
        """The stream time at this moment. What has passed since a live frame counts, even across a restart."""
        return (self.time or 0) + (self.taken.age if self.taken else 0)

    def then(self, frame: Frame, taken: Instant | None = None) -> Sample:
        return Sample(frame, replace(self, time=frame.time, taken=taken))


@dataclass
class Sample:
    frame: Frame
    position: Position
    """Once this frame has been seen."""
    playing: Playing | None = None
    played: float = 0.0
    """The source's own second up to which it stands."""
    _made: float = field(default_factory=time.monotonic)
    _thumbnail: Pixels | None = None

    @property
    def is_live(self) -> bool:
        return self.position.taken is not None

    @property
    def age(self) -> float:
        """Seconds since it was decoded."""
        return time.monotonic() - self._made

    def thumbnail(self) -> Pixels:
        if self._thumbnail is None:
            self._thumbnail = thumbnail(self.frame.picture)
        return self._thumbnail
