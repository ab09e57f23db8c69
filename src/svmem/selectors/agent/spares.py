"""The frames that go first, whatever the agent would choose, since they show nothing or nothing of their own."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from svmem.models.senses.marks import Marks, outvoted
from svmem.selectors.agent.slots import Mask
from svmem.selectors.clusters import Floats

# Noise loses a mark or two. Someone a tenth of the picture high brings 14, of which half may be elsewhere by chance.
_NOISE_MARKS, _OUTVOTED_MARKS = 2, 5
# With fewer, another picture may hold them all by chance, so the features must agree too.
_ENOUGH_MARKS, _SAME_PICTURE, _SAME_PLACE = 60, 0.05, 0.6


def repeats(missing: NDArray[np.uint16], claimed: Floats, distances: Floats, is_steady: Mask) -> Mask:
    """The frames that another shows in full: copies, half-built slides, and a view without its visitor."""
    is_like = distances < np.where(is_steady[..., None] & is_steady[..., None, :], _SAME_PLACE, _SAME_PICTURE)
    shown = (missing <= _NOISE_MARKS) & ((claimed >= _ENOUGH_MARKS)[..., None] | is_like)
    return np.logical_or.reduce(shown & ~np.eye(missing.shape[-1], dtype=bool), axis=-1)


def backgrounds(marks: Marks, missing: NDArray[np.uint16], claimed: Floats) -> Mask:
    """The frames of which two of the three likest show each part: an empty view, where each visitor hides some."""
    if missing.shape[-1] < 4:
        return np.zeros(claimed.shape, bool)
    likest = np.where(np.eye(missing.shape[-1], dtype=bool), np.inf, missing).argsort(axis=-1, kind="stable")[..., :3]
    others = marks[np.arange(len(marks))[:, None, None], likest, 1]
    return (claimed >= _ENOUGH_MARKS) & (outvoted(marks, *np.moveaxis(others, 2, 0)) <= _OUTVOTED_MARKS)


def second_looks(names: Floats, counted: Mask) -> Mask:
    """The frames of a visit, or of a view, that has another."""
    return counted & (((names[..., :, None] == names[..., None, :]) & counted[..., None, :]).sum(axis=-1) > 1)


def first_to_go(*ranks: Callable[[], Mask]) -> Mask:
    """For each memory, the first of these that holds any frame."""
    spare = ranks[0]()
    for rank in ranks[1:]:
        if (found := spare.any(axis=-1, keepdims=True)).all():
            break
        spare = np.where(found, spare, rank())
    return spare
