"""Sources played back to back on one timeline, and bookmarks to go on from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, NonNegativeInt, PositiveInt

from svmem.errors import InputError
from svmem.frame import Frame
from svmem.sources.sampling import Sampling
from svmem.sources.source import Source

_OPENING_LENGTH = 16 << 10


class Bookmark(BaseModel, frozen=True):
    """How far a source has been watched. Its content identifies it, also once more has been added."""

    length: PositiveInt
    opening: str
    digest: str
    fps: float
    intervals: NonNegativeInt = 0

    @classmethod
    def at_start_of(cls, source: Source, fps: float) -> "Bookmark | None":
        opening, digest = source.digest(min(source.length or 0, _OPENING_LENGTH)), source.digest()
        if not (source.length and opening and digest):
            return None
        return cls(length=source.length, opening=opening, digest=digest, fps=fps)

    def marks(self, source: Source) -> bool:
        # The opening is a cheap test that spares hashing the source again for every bookmark.
        same_opening = source.digest(min(self.length, _OPENING_LENGTH)) == self.opening
        return same_opening and source.digest(self.length) == self.digest


@dataclass(frozen=True)
class Sample:
    frame: Frame
    place: int = 0
    """Where the bookmark belongs in the memory's list."""
    bookmark: Bookmark | None = None
    """The source's bookmark once this frame has been seen."""


def play(
    sources: Sequence[Source],
    fps: float,
    *,
    after: float | None,
    until: float,
    bookmarks: Sequence[Bookmark],
    resume: bool,
) -> Iterator[Sample]:
    """Each source begins on the interval that follows the last sample, the first one after `after`."""
    timeline = Sampling(fps)
    next_interval = 0 if after is None else timeline.interval(float(after)) + 1
    unclaimed = dict(enumerate(bookmarks)) if resume else {}
    places = [_claim(source, unclaimed, fps) for source in sources]
    free_place = len(bookmarks)
    for source, place in zip(sources, places, strict=True):
        watched = 0 if place is None else bookmarks[place].intervals
        start = (next_interval - watched) / timeline.rate
        bookmark = Bookmark.at_start_of(source, fps)
        for local_time, picture in source.samples(Sampling(fps, first_interval=watched)):
            time = start + local_time
            if float(time) >= until:
                return
            if place is None:
                place, free_place = free_place, free_place + (bookmark is not None)
            next_interval = timeline.interval(time) + 1
            bookmark = bookmark and bookmark.model_copy(update={"intervals": timeline.interval(local_time) + 1})
            yield Sample(Frame(float(time), picture), place, bookmark)


def _claim(source: Source, unclaimed: dict[int, Bookmark], fps: float) -> int | None:
    """Each bookmark serves once, so a file that is listed twice is played twice."""
    places = [place for place, bookmark in unclaimed.items() if bookmark.marks(source)]
    if not places:
        return None
    place = max(places, key=lambda place: unclaimed[place].length)
    if (earlier_fps := unclaimed.pop(place).fps) != fps:
        raise InputError(f"{source.name} was begun at {earlier_fps:g} fps, and cannot go on at {fps:g}")
    return place
