"""A piece of sound, and a passage of what was said."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000

Wave = NDArray[np.float32]
"""One channel at `SAMPLE_RATE`, from -1 to 1."""


class Sound(NamedTuple):
    time: float
    wave: Wave

    @property
    def end(self) -> float:
        return self.time + len(self.wave) / SAMPLE_RATE

    def before(self, time: float) -> Sound:
        return (
            self if self.end <= time else Sound(self.time, self.wave[: max(0, round((time - self.time) * SAMPLE_RATE))])
        )


@dataclass(order=True, unsafe_hash=True, slots=True)
class Passage:
    """A subtitle or a spoken phrase, from `start` to `end` in seconds."""

    start: float
    end: float
    text: str
    clock: float | None = field(default=None, compare=False, repr=False)
    """When it began, in Unix time, if the frames have clock times."""
    meaning: bytes | None = field(default=None, compare=False, repr=False)
    """Its embedding, once it is indexed."""
