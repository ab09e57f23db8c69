"""Real time that a wrong or corrected system clock cannot stretch."""

import sys
import time
from dataclasses import dataclass
from typing import Self

_SLACK_SECONDS = 2.0


def steady_seconds() -> float:
    """On a clock that is never set, and that runs while the machine sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.monotonic()


@dataclass(frozen=True)
class Instant:
    """A past moment. Its age comes from the steady clock; the system's only names it, to people and to later runs."""

    steady: float
    clock: float

    @classmethod
    def ago(cls, seconds: float = 0) -> Self:
        return cls(steady_seconds() - seconds, time.time() - seconds)

    @classmethod
    def at(cls, clock: float) -> Self:
        now = time.time()
        return cls(steady_seconds() - max(0, now - clock), min(clock, now))

    @property
    def age(self) -> float:
        return steady_seconds() - self.steady

    def renamed(self) -> Self | None:
        """By the system clock as it is now, if that has been set since."""
        fresh = self.ago(self.age)
        return fresh if abs(fresh.clock - self.clock) > _SLACK_SECONDS else None
