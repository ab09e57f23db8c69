"""The small picture that the senses read, and where two of them differ."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from svmem.frame import THUMBNAIL_SIDE, Pixels

Mask = NDArray[np.bool_]

SIDE = THUMBNAIL_SIDE // 2
BLOCK = 4
BLOCKS = SIDE // BLOCK

# In levels of 255. Noise spreads over the whole picture, whereas an event stands out from it somewhere.
_PEAK_OVER_NOISE = 12
_ALWAYS_NOISE, _NEVER_NOISE = 4, 16
_TOO_DARK_FOR_A_RATIO = 16
# Clouds and a camera's exposure stay within this. A lamp that is switched does not.
_MOST_GAIN = 1.25


def outline_of(thumbnail: Pixels) -> Pixels:
    """(3, 112, 112): at half size and in YCbCr, both of which tone noise down."""
    return np.asarray(Image.fromarray(thumbnail).reduce(2).convert("YCbCr")).transpose(2, 0, 1).copy()


def changed_blocks(before: Pixels, after: Pixels) -> Mask:
    """(28, 28): where a cell differs by more than the noise, once the overall gain is taken out."""
    old, new = before[0, 1::5, 1::5].ravel(), after[0, 1::5, 1::5].ravel()
    lit = old > _TOO_DARK_FOR_A_RATIO
    gain = min(max(_middle(new[lit] / old[lit]), 1 / _MOST_GAIN), _MOST_GAIN) if lit.any() else 1.0
    expected = before * np.float32(gain)
    expected[1:] += np.float32(128 * (1 - gain))
    # What is white already, or is drawn over the picture, does not follow the gain.
    change = np.abs(after - expected)
    change = np.minimum(change, np.maximum(before, after) - np.minimum(before, after), out=change)
    noise = float(np.minimum(change[:, ::3], _ALWAYS_NOISE).mean())
    cells = change.max(axis=0) > min(max(_PEAK_OVER_NOISE * noise, _ALWAYS_NOISE), _NEVER_NOISE)
    return np.ascontiguousarray(cells.reshape(BLOCKS, BLOCK, SIDE).any(axis=1)).view(np.uint32) > 0


def _middle(values: NDArray[np.float64]) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
