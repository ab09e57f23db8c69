"""What every encoder shares: its input, and the observations that it makes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from svmem.frame import THUMBNAIL_SIDE, Pixels
from svmem.models.encoder.patches import layout, text_amount, unit
from svmem.models.observation import Observation

DEFAULT_ENCODER = "facebook/dinov2-small"
"""The one that the text probe, the int8 ranges and the shipped agent were made for."""
# In 12 x 12 patches, the default takes half the time that it would in 16 x 16.
_DEFAULT_SIDE = 168
LARGEST_BATCH = 32
# Part of the keys of cached features and graphs. Raise it whenever an observation would come out differently.
OBSERVATION_VERSION = 5
PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
PIXEL_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255
_GREY = np.array([0.299, 0.587, 0.114], np.float32)


def input_side(encoder: str) -> int:
    return _DEFAULT_SIDE if encoder == DEFAULT_ENCODER else THUMBNAIL_SIDE


def as_input(thumbnail: Pixels, encoder: str) -> Pixels:
    return np.asarray(Image.fromarray(thumbnail).resize((input_side(encoder),) * 2, Image.Resampling.BICUBIC))


class Encoder(ABC):
    name: str
    runtime: str
    """The library, device and precision, each of which changes the features slightly."""

    @abstractmethod
    def tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        """(N, 224, 224, 3) to (N, tokens, width): the class token first, and the patches last."""

    def observe(self, times: Sequence[float], thumbnails: Sequence[Pixels]) -> list[Observation]:
        if not times:
            return []
        return list(map(self._observation, times, thumbnails, self.tokens(np.stack(thumbnails)), strict=True))

    def _observation(self, time: float, pixels: Pixels, tokens: NDArray[np.float32]) -> Observation:
        grid = math.isqrt(len(tokens) - 1)  # register tokens lie between the class token and the patches
        feature, patches = unit(tokens[0]), tokens[-grid * grid :].reshape(grid, grid, -1)
        text = text_amount(patches) if self.name == DEFAULT_ENCODER else 0.0
        return Observation(time, feature, sharpness(pixels), layout(feature, patches), text)


def sharpness(pixels: Pixels) -> float:
    grey = pixels.astype(np.float32) @ _GREY
    laplacian = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:] - 4 * grey[1:-1, 1:-1]
    return float(np.abs(laplacian).mean())
