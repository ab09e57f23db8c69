"""A source once it is open, whatever reads it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from fractions import Fraction

from svmem.frame import Picture
from svmem.sources.sampling import Sampling

Samples = Generator[tuple[Fraction, Picture], None, None]
"""Each one's time from the first frame, and its picture."""


@dataclass(frozen=True)
class Pacing:
    """How to take a feed live. The callbacks get the seconds skipped, and the seconds waited so far."""

    realtime: bool
    """Hold each frame until its time, to play a file as if it were live."""
    on_skip: Callable[[float], None]
    on_wait: Callable[[float], None]


class Feed(ABC):
    is_live = False
    first_arrival: float | None = None
    """When a live feed's first frame came, on the monotonic clock, if that was before it was asked for."""
    is_complete = False
    """Set once what seemed live has turned out to be a recording, and has ended."""
    is_spent = False
    """Set if a live feed has ended itself, to be opened afresh at once."""

    @abstractmethod
    def samples(self, sampling: Sampling, pacing: Pacing | None = None) -> Samples:
        """Close these before the feed."""

    @abstractmethod
    def close(self) -> None: ...
