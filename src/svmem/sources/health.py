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
    stated_seconds: float = 0.0
    """How long the recording says that it is."""
    is_listening: bool = False
    """Whether a source's sound is being transcribed."""
    speech_skipped: float = 0.0
    """Seconds of live sound that went unheard."""
    speech_problem: str | None = None
    has_unheard: bool = False
    """Whether that problem has left part of a recording for a later run."""

    def skip_speech(self, seconds: float) -> None:
        self.speech_skipped += seconds

    def drop(self, samples: int) -> None:
        self.dropped += samples

    def report(self, problem: str) -> None:
        self.outages += self.problem is None
        if problem != self.problem:
            warnings.warn(problem, VideoWarning, stacklevel=1)
        self.problem = problem
