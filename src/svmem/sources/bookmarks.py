"""How far each source has been watched, so that a later run can go on from there."""

from collections.abc import Sequence

from pydantic import BaseModel, NonNegativeInt, PositiveInt

from svmem.errors import InputError
from svmem.sources.source import Source

_OPENING_LENGTH = 16 << 10


class Bookmark(BaseModel, frozen=True):
    """A source's content identifies it, also once more has been added."""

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

    def watched_of(self, source: Source) -> int | None:
        """How many of the source's intervals have been seen. None if this is another's bookmark."""
        # The opening is a cheap test that spares hashing the source again for every bookmark.
        same_opening = source.digest(min(self.length, _OPENING_LENGTH)) == self.opening
        return self.intervals if same_opening and source.digest(self.length) == self.digest else None


class Reading:
    """One source's place among a memory's bookmarks."""

    def __init__(self, source: Source, fps: float, place: int | None = None, watched: int = 0) -> None:
        self.watched = watched
        self._source, self._fps, self._place = source, fps, place
        self._bookmark: Bookmark | None = None

    def begin(self) -> None:
        self._bookmark = Bookmark.at_start_of(self._source, self._fps)

    def marked(self, bookmarks: tuple[Bookmark, ...], interval: int) -> tuple[Bookmark, ...]:
        """The bookmarks, once this interval of the source has been seen."""
        if self._bookmark is None:
            return bookmarks
        self._place = place = len(bookmarks) if self._place is None else self._place
        moved = self._bookmark.model_copy(update={"intervals": interval + 1})
        return (*bookmarks[:place], moved, *bookmarks[place + 1 :])


def find_readings(sources: Sequence[Source], bookmarks: Sequence[Bookmark], fps: float) -> list[Reading]:
    """Each bookmark serves once, so a file that is listed twice is played twice."""
    unclaimed, readings = dict(enumerate(bookmarks)), []
    for source in sources:
        found = {place: bookmark.watched_of(source) for place, bookmark in unclaimed.items()}
        if not (watched := {place: count for place, count in found.items() if count is not None}):
            readings.append(Reading(source, fps))
            continue
        place = max(watched, key=lambda place: unclaimed[place].length)
        if (earlier_fps := unclaimed.pop(place).fps) != fps:
            raise InputError(f"{source.name} was begun at {earlier_fps:g} fps, and cannot go on at {fps:g}")
        readings.append(Reading(source, fps, place, watched[place]))
    return readings
