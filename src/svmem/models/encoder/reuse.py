"""Sparing the encoder while the picture stands still."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy
from PIL import Image

from svmem.frame import Pixels
from svmem.models.encoder.base import Encoder
from svmem.models.observation import Observation, from_columns, to_columns

LONGEST_REUSE_SECONDS = 30.0
# In levels of 255. Noise spreads over the whole picture, whereas an event stands out from it somewhere.
_MOST_NOISE = 2.0
_PEAK_OVER_NOISE = 12
_ALWAYS_NOISE, _NEVER_NOISE = 4, 16


@dataclass(frozen=True)
class Encoding:
    """The last frame to be encoded. Later ones are held against it, not each other, so slow change adds up."""

    outline: Pixels
    """The thumbnail at half size and in YCbCr, both of which tone noise down."""
    observation: Observation

    def at(self, time: float) -> Observation:
        """With arrays of its own, which a selector is free to change."""
        feature, layout = self.observation.feature.copy(), self.observation.layout.copy()
        return dataclasses.replace(self.observation, time=time, feature=feature, layout=layout)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({"outline": self.outline, **to_columns([self.observation])})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = safetensors.numpy.load(data)
        (observation,) = from_columns(arrays)
        return cls(arrays["outline"], observation)


def find_encodings(
    encoder: Encoder,
    times: Sequence[float],
    thumbnails: Sequence[Pixels],
    last: Encoding | None,
    longest_reuse: float = LONGEST_REUSE_SECONDS,
) -> list[Encoding]:
    """For each frame, the one whose features it takes: an earlier one that looks the same, or else itself."""
    outlines = [np.asarray(Image.fromarray(pixels).reduce(2).convert("YCbCr")) for pixels in thumbnails]
    standing = last and (last.observation.time, last.outline)
    changed = []
    for index, (time, outline) in enumerate(zip(times, outlines, strict=True)):
        if not (standing and time - standing[0] <= longest_reuse and looks_the_same(standing[1], outline)):
            standing = time, outline
            changed.append(index)

    encoded = encoder.observe([times[index] for index in changed], [thumbnails[index] for index in changed])
    new = {index: Encoding(outlines[index], observation) for index, observation in zip(changed, encoded, strict=True)}
    encodings = []
    for index in range(len(times)):
        last = new.get(index, last)
        assert last
        encodings.append(last)
    return encodings


def looks_the_same(before: Pixels, after: Pixels) -> bool:
    change = np.abs(np.subtract(after, before, dtype=np.int16))
    noise = float(change.mean())
    return noise <= _MOST_NOISE and change.max() <= min(max(_PEAK_OVER_NOISE * noise, _ALWAYS_NOISE), _NEVER_NOISE)
