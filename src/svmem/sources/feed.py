"""A source once it is open, whatever reads it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from fractions import Fraction

from svmem.frame import Picture
from svmem.sound import Passage, Sound
from svmem.sources.sampling import Sampling

Samples = Generator[tuple[Fraction, Picture]]
"""Each one's time from the first frame, and its picture."""


@dataclass(frozen=True)
class Pacing:
    """How to take a feed live. The callbacks get the seconds skipped, and the seconds waited so far."""

    realtime: bool
    """Hold each frame until its time, to play a file as if it were live."""
    on_skip: Callable[[float], None]
    on_wait: Callable[[float], None]


@dataclass(frozen=True)
class Opening:
    """How a recording begins."""

    offset: int | None
    """Of the first picture in its file. What lies before may be rewritten when the file is closed."""
    counts_frames: bool
    """Whether it states their number, and so is closed already."""


@dataclass(frozen=True)
class Listening:
    """Who gets a feed's sound, or else its subtitles. Times are from the first frame."""

    to_sound: bool
    since: float
    """What comes before may be left out."""
    take: Callable[[Sound | Passage], None]


class Feed(ABC):
    has_sound = has_subtitles = False
    stated_seconds = 0.0
    listening: Listening | None = None
    keyframes_only = False
    """Set these two before the samples."""
    is_live = False
    first_arrival: float | None = None
    """When a live feed's first frame came, on the monotonic clock, if that was before it was asked for."""
    is_complete = False
    """Set once what seemed live has turned out to be a recording, and has ended."""
    is_spent = False
    """Set if a live feed has ended itself, to be opened afresh at once."""

    def opening(self) -> Opening | None:
        return None

    def digest(self) -> str | None:
        """What identifies a recording that cannot be read twice, if anything does. Ask before the samples."""
        return None

    def skim(self) -> Iterator[float]:
        """Read on for the listener's sake alone. Each step gives the seconds that come before the first picture."""
        return iter(())

    @abstractmethod
    def samples(self, sampling: Sampling, pacing: Pacing | None = None) -> Samples:
        """Close these before the feed."""

    @abstractmethod
    def close(self) -> None: ...
