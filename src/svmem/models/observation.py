"""What a selector is told about a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Observation:
    time: float
    """Seconds from the start of the stream."""
    feature: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    """The encoder's class token at unit length. Empty for a selector that needs no features."""
    sharpness: float = 0.0
    """Mean absolute Laplacian of the 224 x 224 grey picture, on a scale of 0 to 255."""
    layout: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    """Like `feature`, but it also changes when something changes in one part of the picture."""
    text: float = 0.0
    """ln(1 + how many of the 256 patches hold text). Always 0 with an encoder other than DINOv2-small."""


def to_columns(observations: Sequence[Observation]) -> dict[str, NDArray[Any]]:
    return {name: np.array([getattr(observation, name) for observation in observations]) for name in _FIELDS}


def from_columns(arrays: Mapping[str, NDArray[Any]]) -> list[Observation]:
    return list(
        map(Observation, *(arrays[name] if arrays[name].ndim > 1 else arrays[name].tolist() for name in _FIELDS))
    )


_FIELDS = [column.name for column in fields(Observation)]
