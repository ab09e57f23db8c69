"""What was said, in pages, so that a snapshot copies little and a save writes only the last."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from svmem.limits import MAX_PASSAGES
from svmem.sound import Passage

PAGE_LENGTH = 64


class Page:
    """Its passages never change, but for being indexed."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = tuple(passages)
        self._is_indexed = False
        self.start = min(passage.start for passage in self.passages)

    @property
    def indexed(self) -> int:
        return len(self.passages) if self.is_indexed else sum(one.meaning is not None for one in self.passages)

    @property
    def is_indexed(self) -> bool:
        self._is_indexed = self._is_indexed or all(passage.meaning for passage in self.passages)
        return self._is_indexed


@dataclass(frozen=True)
class Transcript:
    pages: Sequence[Page] = ()
    heard: Mapping[int, float] = field(default_factory=dict)
    """For each bookmark's place, the source's own second up to which all that was said has been taken."""

    @cached_property
    def passages(self) -> list[Passage]:
        return sorted((passage for page in self.pages for passage in page.passages), key=lambda passage: passage.start)

    @cached_property
    def start(self) -> float:
        return min((page.start for page in self.pages), default=math.inf)

    @cached_property
    def length(self) -> int:
        return sum(len(page.passages) for page in self.pages)

    def with_more(self, passages: Sequence[Passage]) -> Transcript:
        """Past the limit, the oldest pages go."""
        if not passages:
            return self
        pages = list(self.pages)
        last = [*(pages.pop().passages if pages and len(pages[-1].passages) < PAGE_LENGTH else ()), *passages]
        pages += [Page(last[first : first + PAGE_LENGTH]) for first in range(0, len(last), PAGE_LENGTH)]
        excess, oldest = self.length + len(passages) - MAX_PASSAGES, set()
        for page in sorted(pages, key=lambda page: page.start) if excess > 0 else ():
            if excess > 0:
                excess -= len(page.passages)
                oldest.add(page)
        return replace(self, pages=[page for page in pages if page not in oldest])

    def since(self, oldest: float) -> Transcript:
        """Itself, if nothing is older."""
        if self.start >= oldest:
            return self
        pages = []
        for page in self.pages:
            if page.start >= oldest:
                pages.append(page)
            elif left := [passage for passage in page.passages if passage.start >= oldest]:
                pages.append(Page(left))
        return replace(self, pages=pages)
