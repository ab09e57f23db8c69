"""How far each source has been watched, so that a later run can go on from there."""

import os
from functools import cached_property

from pydantic import BaseModel, NonNegativeInt, PositiveInt

from svmem.common.files import short_digest
from svmem.common.timecode import format_clock
from svmem.errors import InputError
from svmem.sources.feed import Feed
from svmem.sources.fingerprint import digest_part
from svmem.sources.playing import Stretch
from svmem.sources.source import Source

_OPENING_LENGTH = 16 << 10
_BODY_OPENING_LENGTH = 1 << 10
_LAST_IMAGES = 4


class Body(BaseModel, frozen=True):
    """A file from its first picture on, as closing a recording rewrites what comes before."""

    length: PositiveInt
    opening: str
    digest: str


class Bookmark(BaseModel, frozen=True):
    """A source's content identifies it, also once more has been added. An opening spares hashing all of it."""

    length: PositiveInt
    opening: str
    digest: str
    fps: float
    intervals: NonNegativeInt = 0
    start: float | None = None
    """The clock time of a recording's first frame, if its user gave one."""
    stretches: tuple[Stretch, ...] | None = None
    """Where it lies on the timeline, for sound that is heard after its frames."""
    body: Body | None = None
    images: dict[str, str] | None = None
    """A folder's first image and the last few seen, as the digests of their names and contents. Others may go."""


class Reading:
    """One source's place among a memory's bookmarks."""

    def __init__(self, source: Source, fps: float) -> None:
        self.watched = 0
        self.start: float | None = None
        self.stretches: tuple[Stretch, ...] = ()
        self._source, self._fps = source, fps
        self._place: int | None = None
        self._bookmark: Bookmark | None = None
        self._web_digest: str | None = None

    def watched_by(self, bookmark: Bookmark) -> int | None:
        """How many of the source's intervals the bookmark has seen. None if it is another's."""
        if self._web_digest == bookmark.digest or self._begins_as(bookmark) or self._has_body(bookmark.body):
            return bookmark.intervals
        present = {name: digest for name, digest in (bookmark.images or {}).items() if name in self._image_numbers}
        numbers = [self._image_numbers[name] for name in present]
        if present and [self._image_digest(number) for number in numbers] == list(present.values()):
            return max(numbers) + 1
        return None

    def claim(self, unclaimed: dict[int, Bookmark]) -> None:
        """Each bookmark serves once, so a file that is listed twice is played twice."""
        found = {place: self.watched_by(bookmark) for place, bookmark in unclaimed.items()}
        if watched := {place: count for place, count in found.items() if count is not None}:
            self._place = max(watched, key=lambda place: unclaimed[place].length)
            self.watched, self.start = watched[self._place], unclaimed[self._place].start
            self.stretches = unclaimed[self._place].stretches or ()
            if (earlier := unclaimed.pop(self._place).fps) != self._fps:
                raise InputError(f"{self._source.name} was begun at {earlier:g} fps, and cannot go on at {self._fps:g}")

    def begin(self, feed: Feed, unclaimed: dict[int, Bookmark]) -> None:
        """A recording on the web is known only once it is open."""
        source = self._source
        if not source.address.is_remote:
            opening, digest = source.digest(min(source.length or 0, _OPENING_LENGTH)), source.digest()
        else:
            self._web_digest = opening = digest = None if feed.is_live else feed.digest()
            self.claim(unclaimed)
        if opening and digest:
            length = source.length or 1
            self._bookmark = Bookmark(length=length, opening=opening, digest=digest, fps=self._fps, body=self._body())

    def start_at(self, clock: float) -> None:
        if self.watched and (self.start is None or abs(self.start - clock) >= 1):
            began = "without --start" if self.start is None else f"with --start at {format_clock(self.start)}"
            raise InputError(f"{self._source.name} was begun {began}; to change that, watch it anew with --overwrite")
        self.start = clock

    def place_among(self, bookmarks: tuple[Bookmark, ...]) -> int | None:
        """None for a source that could not be known again."""
        return None if self._bookmark is None else len(bookmarks) if self._place is None else self._place

    def marked(
        self, bookmarks: tuple[Bookmark, ...], interval: int, stretches: tuple[Stretch, ...]
    ) -> tuple[Bookmark, ...]:
        """The bookmarks, once this interval of the source has been seen."""
        if self._bookmark is None or (place := self.place_among(bookmarks)) is None:
            return bookmarks
        seen = {"intervals": interval + 1, "images": self._images(interval), "start": self.start}
        self._place, self._bookmark = place, self._bookmark.model_copy(update=seen | {"stretches": stretches})
        return (*bookmarks[:place], self._bookmark, *bookmarks[place + 1 :])

    def _begins_as(self, bookmark: Bookmark) -> bool:
        same_opening = self._source.digest(min(bookmark.length, _OPENING_LENGTH)) == bookmark.opening
        return same_opening and self._source.digest(bookmark.length) == bookmark.digest

    def _has_body(self, body: Body | None) -> bool:
        if body is None or self._source.body_digest(min(body.length, _BODY_OPENING_LENGTH)) != body.opening:
            return False
        return self._source.body_digest(body.length) == body.digest

    def _body(self) -> Body | None:
        length = self._source.body_length if self._source.may_be_recording else 0
        opening, digest = self._source.body_digest(min(length, _BODY_OPENING_LENGTH)), self._source.body_digest(length)
        return Body(length=length, opening=opening, digest=digest) if opening and digest else None

    def _images(self, last: int) -> dict[str, str] | None:
        if not self._source.images:
            return None
        known = (self._bookmark and self._bookmark.images) or {}
        names = {self._image_name(number): number for number in (0, *range(max(0, last + 1 - _LAST_IMAGES), last + 1))}
        return {name: known.get(name) or self._image_digest(number) for name, number in names.items()}

    @cached_property
    def _image_numbers(self) -> dict[str, int]:
        return {self._image_name(number): number for number in range(len(self._source.images))}

    def _image_name(self, number: int) -> str:
        return short_digest(os.fsencode(self._source.images[number].relative_to(self._source.path or "")))

    def _image_digest(self, number: int) -> str:
        return digest_part(self._source.images[number])[:16]
