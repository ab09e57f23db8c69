"""An archived frame."""

from collections.abc import Callable
from functools import partial

from svmem.frame import Frame, JpegPicture
from svmem.memory.archive.look import Look
from svmem.models.matching.description import Description

Span = tuple[float, float]

VISIT_SECONDS = 15.0
"""What goes on for longer is no visit, but the scene itself."""


class ArchivedPicture(JpegPicture):
    """Its bytes lie on disk, and are read at each use."""

    def __init__(self, digest: str, read: Callable[[], bytes]) -> None:
        self.digest, self._read = digest, read
        self.description: Description | None = None
        """None until it is indexed."""

    @property
    def data(self) -> bytes:
        return self._read()


class Moment(Frame):
    """A real frame, and when the stream showed what it does. It never changes: a longer span makes a new one."""

    picture: ArchivedPicture

    def __init__(
        self, time: float, picture: ArchivedPicture, clock: float | None, look: Look, spans: tuple[Span, ...]
    ) -> None:
        super().__init__(time, picture, clock)
        self.look = look
        self.spans = spans
        """There are several if the picture came back."""

    @classmethod
    def around(cls, frame: Frame) -> Moment:
        """For one of the K frames, of which the archive knows nothing."""
        jpeg, span = frame.compress(), (frame.time, frame.time)
        picture = ArchivedPicture(jpeg.digest, partial(bytes, jpeg.data))
        return cls(frame.time, picture, frame.clock, Look.unknown(), (span,))

    @property
    def span(self) -> Span:
        """The first and the last second for which it stood."""
        return self.spans[0]

    @property
    def is_visit(self) -> bool:
        return self.look.visitor is not None and self.span[1] - self.span[0] <= VISIT_SECONDS

    @property
    def text(self) -> str:
        """What is written in it, once it is indexed."""
        return self.picture.description.text if self.picture.description else ""

    def with_spans(self, *spans: Span) -> Moment:
        return Moment(self.time, self.picture, self.clock, self.look, spans)

    def fetched(self) -> Moment:
        """With the bytes in memory."""
        picture = ArchivedPicture(self.picture.digest, partial(bytes, self.picture.data))
        picture.description = self.picture.description
        return Moment(self.time, picture, self.clock, self.look, self.spans)

    def within_period(self, since: float, until: float) -> list[Span]:
        spans = ((max(first, since), min(last, until)) for first, last in self.spans)
        return [(first, last) for first, last in spans if first <= last]
