"""What a selector is told about a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.senses.marks import WORDS, Marks

_ROWS = ".rows"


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
    """ln(1 + how many 256ths of the picture hold text). Always 0 with an encoder other than DINOv2-small."""
    change: float = 1.0
    """The share of the picture that has just changed, leaving out what is restless. 0 while it stands."""
    steadiness: float = 0.0
    """The share that has kept still over the last few frames: near 1 for a fixed view, and 0 for a moving camera."""
    held: float = 0.0
    """Seconds since the picture last changed."""
    adds: float = 0.0
    """Of the detail that came or went then, the share that came: 1 for a new bullet, and a half for a new scene."""
    blank: bool = False
    """Whether it is all of one colour."""
    marks: Marks = field(default_factory=lambda: np.zeros((2, WORDS), np.uint64))
    """Its detail, as bits."""


def to_columns(observations: Sequence[Observation]) -> dict[str, NDArray[Any]]:
    """An array that repeats from frame to frame is stored once."""
    columns = {}
    for name in _FIELDS:
        values = np.array([getattr(observation, name) for observation in observations])
        if values.ndim > 1:
            is_new = np.append(True, (values[1:] != values[:-1]).any(axis=tuple(range(1, values.ndim))))
            values, columns[name + _ROWS] = values[is_new], is_new.cumsum() - 1
        columns[name] = values
    return columns


def from_columns(arrays: Mapping[str, NDArray[Any]]) -> list[Observation]:
    """Each has arrays of its own, as when watching."""

    def column(name: str) -> list[Any]:
        return arrays[name].tolist() if arrays[name].ndim == 1 else list(arrays[name][arrays[name + _ROWS]])

    return list(map(Observation, *map(column, _FIELDS), strict=True))


_FIELDS = [column.name for column in fields(Observation)]
