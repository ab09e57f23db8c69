"""What the senses carry from one frame to the next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from svmem.frame import Pixels
from svmem.models.senses.outline import Mask, changed_blocks
from svmem.models.senses.unrest import Unrest, at_rest, restless_blocks, with_frame


@dataclass(frozen=True)
class Sight:
    grey: Pixels
    """The last frame's outline, without its colour."""
    unrest: Unrest
    steadiness: float

    @classmethod
    def first(cls, outline: Pixels) -> Self:
        return cls(outline[:1], at_rest(), 1.0)

    def then(self, outline: Pixels) -> Self:
        moved = changed_blocks(self.grey, outline[:1])
        still = 1 - float((moved & ~self.restless).mean())
        return type(self)(outline[:1], with_frame(self.unrest, moved), (self.steadiness + still) / 2)

    @cached_property
    def restless(self) -> Mask:
        return restless_blocks(self.unrest)
