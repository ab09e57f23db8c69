"""Letting the threads that watch go first."""

import os
import sys

_NICENESS = 10


def yield_to_watching() -> None:
    """For this thread and those that it starts. Elsewhere than on Linux it would slow the whole process."""
    if sys.platform == "linux":
        os.nice(_NICENESS)
