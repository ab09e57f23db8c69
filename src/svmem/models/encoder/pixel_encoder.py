"""What the archive sees by when the selector needs no model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.frame import THUMBNAIL_SIDE, Pixels
from svmem.models.encoder.base import Encoder
from svmem.models.encoder.patches import unit
from svmem.models.observation import Observation

_ROWS, _COLUMNS = 8, 16
# Without it, the noise of a flat picture would be all there is to compare.
_FLATNESS_LEVELS = 8


class PixelEncoder(Encoder):
    """A frame's features are its colours, in 128 cells."""

    name, runtime = "pixels", "numpy"

    def tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        cells = thumbnails.reshape(-1, _ROWS, THUMBNAIL_SIDE // _ROWS, _COLUMNS, THUMBNAIL_SIDE // _COLUMNS, 3)
        colours = cells.sum(axis=2, dtype=np.float32).mean(axis=3).reshape(len(thumbnails), 1, -1) / cells.shape[2]
        return colours - colours.mean(axis=-1, keepdims=True) + _FLATNESS_LEVELS

    def observe(self, times: Sequence[float], thumbnails: Sequence[Pixels]) -> list[Observation]:
        features = [unit(self.tokens(thumbnail[None]).ravel()) for thumbnail in thumbnails]
        return [Observation(time, feature, layout=feature) for time, feature in zip(times, features, strict=True)]
