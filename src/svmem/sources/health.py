"""How watching is going."""

import warnings
from dataclasses import dataclass

from svmem.errors import VideoWarning


@dataclass
class Health:
    """The counts cover this process only."""

    problem: str | None = None
    """Why there is no picture right now."""
    dropped: int = 0
    outages: int = 0
    lag: float = 0.0
    """Seconds from the last live frame's arrival to the decision on it."""

    def drop(self, samples: int) -> None:
        self.dropped += samples

    def report(self, problem: str) -> None:
        self.outages += self.problem is None
        if problem != self.problem:
            warnings.warn(problem, VideoWarning, stacklevel=1)
        self.problem = problem
