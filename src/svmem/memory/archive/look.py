"""What the archive compares pictures by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from svmem.frame import Box
from svmem.models.observation import Observation
from svmem.models.senses.marks import WORDS, Marks, missing

WIDTH = 384
# Whole numbers multiply exactly, in any order, so a memory that is resumed chooses as if it had never stopped.
_SCALE = 400


@dataclass(frozen=True, eq=False)
class Look:
    layout: NDArray[np.int8]
    marks: Marks
    text: float
    """As an observation has it."""
    steadiness: float
    visitor: Box | None = None
    """Where it brought something to a view that was at rest."""

    @classmethod
    def of(cls, observation: Observation) -> Self:
        """A wider encoder's layout is folded, which keeps distances about as they were."""
        layout = np.bincount(np.arange(len(observation.layout)) % WIDTH, observation.layout, WIDTH)
        whole = (layout * (_SCALE / (np.linalg.norm(layout) or 1))).round().clip(-127, 127).astype(np.int8)
        return cls(whole, observation.marks.copy(), observation.text, observation.steadiness)

    @classmethod
    def unknown(cls) -> Self:
        """Like no other, and perhaps with text."""
        return cls(np.zeros(WIDTH, np.int8), np.zeros((2, WORDS), np.uint64), np.inf, 0.0)

    @cached_property
    def length(self) -> float:
        return max(1.0, float(np.linalg.norm(self.layout.astype(np.float64))))

    def distances(self, layouts: NDArray[np.float32], lengths: NDArray[np.float64]) -> NDArray[np.float64]:
        """Squared, as of unit vectors: 0 for the same picture, and about 2 for one that has nothing in common."""
        return 2 - 2 * (layouts @ self.layout.astype(np.float32)) / (lengths * self.length)

    def distance(self, other: Look) -> float:
        return float(self.distances(other.layout.astype(np.float32), np.array(other.length)))

    def lacking_in(self, other: Look) -> float:
        """How many of its marks."""
        return float(missing(self.marks, other.marks))

    def to_bytes(self) -> bytes:
        numbers = np.array([self.text, self.steadiness, *(self.visitor or ())])
        return safetensors.numpy.save({"layout": self.layout, "marks": self.marks, "numbers": numbers})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = safetensors.numpy.load(data)
        layout, marks = arrays["layout"].reshape(WIDTH), arrays["marks"].reshape(2, WORDS)
        text, steadiness, *box = arrays["numbers"].tolist()
        return cls(layout, marks, text, steadiness, (box[0], box[1], box[2], box[3]) if len(box) == 4 else None)
