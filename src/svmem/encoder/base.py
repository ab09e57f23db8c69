"""What every encoder shares: its input, and the observations that it makes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.frame import Picture, Pixels
from svmem.observation import Observation

INPUT_SIDE = 224
PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
PIXEL_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255
_GREY = np.array([0.299, 0.587, 0.114], np.float32)


class Encoder(ABC):
    name: str
    runtime: str
    """The library, device and precision, each of which changes the features slightly."""
    batch_size = 8

    @abstractmethod
    def class_tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        """(N, 224, 224, 3) to (N, width)."""

    def observe(self, times: Sequence[float], thumbnails: Sequence[Pixels]) -> list[Observation]:
        features = self.class_tokens(np.stack(thumbnails))
        features = features / np.linalg.norm(features, axis=1, keepdims=True)
        return [
            Observation(time, feature, sharpness(pixels))
            for time, feature, pixels in zip(times, features, thumbnails, strict=True)
        ]


def thumbnail(picture: Picture) -> Pixels:
    """The whole picture squeezed to the input size. A crop would hide captions at the edges."""
    return np.asarray(picture.render((INPUT_SIDE, INPUT_SIDE)))


def sharpness(pixels: Pixels) -> float:
    grey = pixels.astype(np.float32) @ _GREY
    laplacian = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:] - 4 * grey[1:-1, 1:-1]
    return float(np.abs(laplacian).mean())
