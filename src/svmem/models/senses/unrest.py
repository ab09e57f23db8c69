"""Learning where a view never keeps still: a clock, leaves, a presenter's inset."""

import numpy as np
from numpy.typing import NDArray

from svmem.models.senses.outline import BLOCKS, Mask

Unrest = NDArray[np.float32]
"""(28, 28), from 0 to 1. It counts frames and not seconds, so it holds at any sampling rate."""

# A block turns restless after 12 changes in a row, which outlasts someone who passes, or at one frame in three.
_RISE, _FALL, _RESTLESS = 1 / 16, 1 / 48, 0.53
# Where more than this moves, the movement is the subject.
_MOST_RESTLESS = 0.2
_A_CUT = 0.5
# A clock's minutes lie in line with its seconds, and change too seldom to be learned.
_REACH_ACROSS = 3


def at_rest() -> Unrest:
    return np.zeros((BLOCKS, BLOCKS), np.float32)


def with_frame(unrest: Unrest, moved: Mask) -> Unrest:
    """One in which these blocks have changed. A cut keeps what it knows of an inset, for a frame or two."""
    if moved.mean() > _A_CUT:
        return at_rest() if (unrest > _RESTLESS).mean() > _MOST_RESTLESS else np.minimum(unrest, _RESTLESS + 0.03)
    return np.where(_widened(moved, 1, 1), unrest + _RISE * (1 - unrest), unrest * (1 - _FALL)).astype(np.float32)


def restless_blocks(unrest: Unrest) -> Mask:
    restless = _widened(unrest > _RESTLESS, 0, _REACH_ACROSS - 1)
    return restless & (restless.mean() <= _MOST_RESTLESS)


def _widened(mask: Mask, down: int, across: int) -> Mask:
    wide = mask.copy()
    for step in range(1, across + 1):
        wide[:, step:] |= mask[:, :-step]
        wide[:, :-step] |= mask[:, step:]
    tall = wide.copy()
    for step in range(1, down + 1):
        tall[step:] |= wide[:-step]
        tall[:-step] |= wide[step:]
    return tall
