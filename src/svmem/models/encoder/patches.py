"""What the patch tokens say that the class token misses: where things are, and how much is text."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_CLASS_TOKEN_SHARE = 0.2


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def layout(feature: Floats, patches: Floats) -> Floats:
    """The class token and each quadrant's mean patch, folded into one vector of the same width.

    Each part is added with its own fixed pattern of signs, which keeps distances about as they were.
    """
    half = len(patches) // 2
    halves = (slice(half), slice(half, None))
    quadrants = unit(np.stack([patches[rows, columns].mean(axis=(0, 1)) for rows in halves for columns in halves]))
    folded = (quadrants * _signs(len(feature))).sum(axis=0) / 2
    return unit(_CLASS_TOKEN_SHARE**0.5 * feature + (1 - _CLASS_TOKEN_SHARE) ** 0.5 * folded)


def text_amount(patches: Floats) -> float:
    """ln(1 + the 256ths of the picture that hold text), by the probe that scripts/fit_text_probe.py fits."""
    probe = _probe()
    chances = 0.5 + 0.5 * np.tanh((patches @ probe["weight"] + probe["bias"]) / 2)
    return float(np.log1p(chances[chances > 0.5].sum() * 256 / chances.size))


@cache
def _signs(width: int) -> Floats:
    """From a hash, as a random generator's numbers may change between releases."""
    bits = np.frombuffer(hashlib.shake_256(b"layout").digest(4 * width), np.uint8) & 1
    return (bits.astype(np.float32) * 2 - 1).reshape(4, width)


@cache
def _probe() -> dict[str, Floats]:
    return safetensors.numpy.load_file(Path(__file__).with_name("text_probe.safetensors"))
