"""A frame's senses, and its features: the encoder is spared while only what is restless moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import safetensors.numpy

from svmem.frame import Pixels
from svmem.models.encoder.base import Encoder
from svmem.models.observation import Observation, from_columns, to_columns
from svmem.models.senses.marks import is_blank, marks_of, missing, without_claims_on
from svmem.models.senses.outline import changed_blocks, outline_of
from svmem.models.senses.sight import Sight

LONGEST_REUSE_SECONDS = 30.0


@dataclass(frozen=True)
class Encoding:
    """The last frame to be encoded, and the latest. Frames are held against the first, so slow change adds up."""

    outline: Pixels
    encoded: Observation
    """With all its marks."""
    sight: Sight
    """As of the latest."""

    def at(self, time: float) -> Observation:
        """With arrays of its own, which a selector is free to change."""
        encoded, age = self.encoded, time - self.encoded.time
        return replace(
            encoded,
            time=time,
            feature=encoded.feature.copy(),
            layout=encoded.layout.copy(),
            change=0.0 if age else encoded.change,
            steadiness=self.sight.steadiness,
            held=encoded.held + age,
            marks=without_claims_on(encoded.marks, self.sight.restless),
        )

    def to_bytes(self) -> bytes:
        sight = {f"sight.{name}": np.array(getattr(self.sight, name)) for name in ("grey", "unrest", "steadiness")}
        return safetensors.numpy.save({"outline": self.outline, **sight, **to_columns([self.encoded])})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        """None for one that was saved without senses. The next frame is then encoded."""
        arrays = safetensors.numpy.load(data)
        if "sight.grey" not in arrays:
            return None
        sight = Sight(arrays["sight.grey"], arrays["sight.unrest"], arrays["sight.steadiness"].item())
        return cls(arrays["outline"], from_columns(arrays)[0], sight)


def find_encodings(
    encoder: Encoder,
    times: Sequence[float],
    thumbnails: Sequence[Pixels],
    last: Encoding | None,
    longest_reuse: float = LONGEST_REUSE_SECONDS,
) -> list[Encoding]:
    """One for each frame. The senses go first, so that all that needs the encoder is one batch."""
    sensed = []
    for time, thumbnail in zip(times, thumbnails, strict=True):
        sensed.append(last := _sensed(time, outline_of(thumbnail), last, longest_reuse))

    new = [index for index, encoding in enumerate(sensed) if encoding.encoded.time == times[index]]
    found = encoder.observe([times[index] for index in new], [thumbnails[index] for index in new])
    by_time = {one.time: _with_features(sensed[index].encoded, one) for index, one in zip(new, found, strict=True)}
    return [replace(encoding, encoded=by_time.get(encoding.encoded.time, encoding.encoded)) for encoding in sensed]


def _sensed(time: float, outline: Pixels, last: Encoding | None, longest_reuse: float) -> Encoding:
    """If the frame is to be encoded, it has no features yet."""
    sight = last.sight.then(outline) if last else Sight.first(outline)
    change = float((changed_blocks(last.outline, outline) & ~sight.restless).mean()) if last else 1.0
    if last and not change and time - last.encoded.time <= longest_reuse:
        return replace(last, sight=sight)

    marks, held, adds = marks_of(outline), 0.0, 1.0
    if last and change:
        old, new = (without_claims_on(one, sight.restless) for one in (last.encoded.marks, marks))
        came, went = float(missing(new, old)), float(missing(old, new))
        adds = (came + 0.5) / (came + went + 1)
    elif last:
        held, adds = last.at(time).held, last.encoded.adds
    blank = is_blank(outline, sight.restless)
    return Encoding(outline, Observation(time, change=change, held=held, adds=adds, blank=blank, marks=marks), sight)


def _with_features(sensed: Observation, found: Observation) -> Observation:
    return replace(sensed, feature=found.feature, sharpness=found.sharpness, layout=found.layout, text=found.text)
