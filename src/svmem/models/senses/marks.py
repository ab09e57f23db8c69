"""A picture's detail as bits, by which to tell whether another shows all that it does.

A mark is a cell that is lighter, or darker, than those around it. A picture claims its firm marks and answers for its
faint ones too, so that noise and dimmer light lose none.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from svmem.frame import Box, Pixels
from svmem.models.senses.outline import BLOCK, SIDE, Mask

Marks = NDArray[np.uint64]
"""(2, WORDS): the firm, then the faint."""

WORDS = 2 * SIDE * SIDE // 64

_FIRM, _FAINT = 14, 4
_FULL_CONTRAST, _LEAST_SCALE = 40, 0.4
_BLANK_RANGE, _STRAYS = 12, 0.04
_PATCH, _MARKS_OF_A_CLUSTER = 7, 6


def marks_of(outline: Pixels) -> Marks:
    around = np.asarray(Image.fromarray(outline[0]).filter(ImageFilter.BoxBlur(2)))
    relief = np.subtract(outline[0], around, dtype=np.int16)
    relief = np.stack([relief, -relief])
    scale = min(max(float(outline[0].std()) / _FULL_CONTRAST, _LEAST_SCALE), 1)
    return np.stack([_packed(relief > level * scale) for level in (_FIRM, _FAINT)])


def without_claims_on(marks: Marks, blocks: Mask) -> Marks:
    return np.stack([marks[0] & ~np.tile(_packed(_cells(blocks)), 2), marks[1]])


def claimed(marks: Marks) -> NDArray[np.float64]:
    """How many. This and the next two also take batches."""
    return _count(marks[..., 0, :])


def missing(marks: Marks, other: Marks) -> NDArray[np.float64]:
    """How many of those that the first claims are not in the other."""
    return _count(marks[..., 0, :] & ~other[..., 1, :])


def place_of_missing(marks: Marks, other: Marks) -> Box | None:
    """Around nearly all of those that the first claims and the other lacks."""
    return _place_of(_unpacked(marks[0] & ~other[1]))


def differences(marks: Marks, other: Marks) -> float:
    """How many either claims and the other lacks, where they lie close together. Noise is spread thin."""
    return float(_clustered(marks, other).sum())


def place_of_differences(marks: Marks, other: Marks) -> Box | None:
    return _place_of(_clustered(marks, other))


def outvoted(marks: Marks, first: Marks, second: Marks, third: Marks) -> NDArray[np.float64]:
    """How many of those that it claims are in fewer than two of these sets of faint marks."""
    return _count(marks[..., 0, :] & ~(first & second | third & (first | second)))


def is_blank(outline: Pixels, restless: Mask) -> bool:
    """Of one colour, but for a clock."""
    cells = outline.reshape(3, -1).compress(~_cells(restless).ravel(), axis=1)
    return bool(np.ptp(cells, axis=1).max() <= _BLANK_RANGE)


def _clustered(marks: Marks, other: Marks) -> Mask:
    """(2, SIDE, SIDE): the differences that lie in some square of four patches with enough of them."""
    cells = _unpacked(marks[0] & ~other[1] | other[0] & ~marks[1])
    padded = np.pad(cells.reshape(2, SIDE // _PATCH, _PATCH, SIDE // _PATCH, _PATCH).sum(axis=(0, 2, 4)), 1)
    full = padded[1:, 1:] + padded[:-1, 1:] + padded[1:, :-1] + padded[:-1, :-1] >= _MARKS_OF_A_CLUSTER
    patches = full[1:, 1:] | full[:-1, 1:] | full[1:, :-1] | full[:-1, :-1]
    return cells & patches.repeat(_PATCH, axis=0).repeat(_PATCH, axis=1)


def _place_of(cells: Mask) -> Box | None:
    if not cells.any():
        return None
    places = np.argwhere(cells[0] | cells[1])
    (top, left), (bottom, right) = np.quantile(places, [_STRAYS, 1 - _STRAYS], axis=0, method="nearest")
    return int(left) / SIDE, int(top) / SIDE, int(right + 1) / SIDE, int(bottom + 1) / SIDE


def _unpacked(words: NDArray[np.uint64]) -> Mask:
    return np.unpackbits(words.view(np.uint8)).reshape(2, SIDE, SIDE).view(np.bool_)


def _count(words: NDArray[np.uint64]) -> NDArray[np.float64]:
    return np.bitwise_count(words).sum(axis=-1, dtype=np.uint16).astype(np.float64)


def _cells(blocks: Mask) -> Mask:
    return blocks.repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)


def _packed(cells: Mask) -> NDArray[np.uint64]:
    return np.packbits(cells).view(np.uint64)
