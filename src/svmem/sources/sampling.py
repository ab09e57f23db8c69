"""Which moments of a source to sample."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from svmem.errors import InputError
from svmem.limits import MAX_FPS, MIN_FPS


@dataclass(frozen=True)
class Sampling:
    """One frame from each interval of 1 / `fps` seconds, from `first_interval` on."""

    fps: float = 1.0
    first_interval: int = 0

    def __post_init__(self) -> None:
        if not MIN_FPS <= self.fps <= MAX_FPS:
            raise InputError(f"fps must be from {MIN_FPS} to {MAX_FPS}, not {self.fps}")

    @cached_property
    def rate(self) -> Fraction:
        """`fps` as the fraction that was meant: the float 0.1 is not a tenth."""
        return Fraction(self.fps).limit_denominator(100_000)

    @property
    def start(self) -> Fraction:
        """The time at which the first interval begins."""
        return self.first_interval / self.rate

    def interval(self, time: Fraction | float) -> int:
        """The number of the interval that holds `time`. A float is allowed its rounding error."""
        slack = Fraction(1, 10**8) if isinstance(time, float) else 0
        return math.floor((Fraction(time) + slack) * self.rate)
