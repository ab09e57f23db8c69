"""One connection to a source, and where its seconds lie on the memory's timeline."""

import bisect
import math
from collections.abc import Iterable
from typing import NamedTuple

from svmem.sound import Passage


class Stretch(NamedTuple):
    """A source that was resumed after another has several."""

    since: float
    """In the source's own seconds."""
    offset: float
    """What turns those into the memory's."""


class Playing:
    """The player fills it in as it goes. Times are the source's own."""

    def __init__(self, place: int | None, stretches: Iterable[Stretch], watched: float, clock: float | None) -> None:
        self.place = place
        """Among the memory's bookmarks, if the source can be known again."""
        self.stretches = tuple(stretches)
        self.clock = clock
        """Of the source's first frame."""
        self.began = self.stretches[0].since if self.stretches else watched
        """What came before has no known place on the timeline."""
        self.played = self.seen = watched
        """Up to where samples have been made, and up to where the memory has taken them."""
        self.until = math.inf
        self.has_ended = False
        """Whether it came to its end or to `until`, and was not stopped."""

    def play(self, stretch: Stretch, end: float, clock: float | None) -> None:
        """A sample has been made, which stands until `end`."""
        if not self.stretches or not math.isclose(self.stretches[-1].offset, stretch.offset, abs_tol=1e-3):
            self.stretches = (*self.stretches, stretch)
        self.played, self.clock = end, clock

    def placed(self, passage: Passage) -> Passage:
        start = max(passage.start, self.began)
        offset = self.stretches[bisect.bisect_right(self.stretches, (start, math.inf), 1) - 1].offset
        first, last = (max(0, round(time + offset, 3)) for time in (start, max(start, passage.end)))
        return Passage(first, last, passage.text, None if self.clock is None else self.clock + start)
