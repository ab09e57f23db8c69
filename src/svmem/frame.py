"""A picture and its time."""

import io
import math
from collections.abc import Sequence
from numbers import Real
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from svmem.common.files import short_digest
from svmem.common.images import as_shown
from svmem.common.timecode import UNIX_TIMES, format_moment, time_labels
from svmem.errors import InputError
from svmem.limits import MAX_KEPT_SIDE, MAX_SECONDS, MAX_SOURCE_PIXELS

Pixels = NDArray[np.uint8]
Size = tuple[int, int]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of a picture."""

THUMBNAIL_SIDE = 224
_CLOSE_UP_MARGIN, _LEAST_CLOSE_UP = 1.4, 0.2


class Picture(Protocol):
    """Upright pixels that are converted only on demand, as most frames are never kept."""

    @property
    def size(self) -> Size: ...

    def render(self, size: Size) -> Image.Image:
        """The whole picture in RGB, stretched to `size`."""


class StillPicture:
    """A picture from a PIL image or an array. It owns a copy, since cameras reuse their buffers."""

    def __init__(self, image: Image.Image | Pixels, bgr: bool = False) -> None:
        if isinstance(image, Image.Image):
            check_size(image.size)
            self._image = as_shown(image)
        else:
            self._image = Image.fromarray(_checked_array(image))  # Pillow never shares an RGB array
        if bgr:
            self._image = Image.merge("RGB", self._image.split()[::-1])
        self._image.info.clear()

    @property
    def size(self) -> Size:
        return self._image.size

    def render(self, size: Size) -> Image.Image:
        if size == self.size:
            return self._image
        factor = min(self.size[0] // size[0], self.size[1] // size[1])
        if factor > 1 and max(size) <= THUMBNAIL_SIDE:  # every frame takes this way, and square blocks are quickest
            box = (0, 0, self.size[0] / factor, self.size[1] / factor)
            return self._image.reduce(factor).resize(size, Image.Resampling.BICUBIC, box)
        if factor == 1 and max(size) <= THUMBNAIL_SIDE:  # too small for blocks; this is as sharp, and a third quicker
            return self._image.resize(size, Image.Resampling.HAMMING)
        return self._image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3)


class JpegPicture:
    """A picture as it is stored. Nothing of it stays decoded."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.digest = short_digest(data)

    @property
    def data(self) -> bytes:
        return self._data

    @property
    def size(self) -> Size:
        return self._open().size

    def render(self, size: Size) -> Image.Image:
        image = self._open()
        image.draft("RGB", size)
        return image.convert("RGB").resize(size, Image.Resampling.BICUBIC)

    def _open(self) -> Image.Image:
        return Image.open(io.BytesIO(self.data), formats=["JPEG"])


class Frame:
    """A real frame of the stream: `time` in seconds from the start, and `image` in RGB."""

    def __init__(self, time: float, picture: Picture, clock: float | None = None) -> None:
        self.time = time
        self.clock = time if clock is None and time >= UNIX_TIMES else clock
        """When it was taken, in Unix time, if that is known."""
        self.picture = picture

    @classmethod
    def of(cls, time: float, picture: Picture, clock: float | None = None) -> Frame:
        """With times that a caller gives, which are checked."""
        time, clock = _checked_seconds("time", time), None if clock is None else _checked_seconds("clock", clock)
        return cls(time, picture, clock)

    @property
    def image(self) -> Image.Image:
        return self.within(MAX_KEPT_SIDE)

    def clock_at(self, time: float) -> float | None:
        """Of a time near its own."""
        return None if self.clock is None else self.clock + time - self.time

    def within(self, longest_side: int) -> Image.Image:
        picture = self.picture
        return picture.render(fit_within(picture.size, longest_side))

    def close_up(self, box: Box | None) -> Frame:
        """A square around the box, or this frame if that would be no closer."""
        if box is None:
            return self
        image = self.image
        left, top, right, bottom = np.multiply(box, image.size * 2)
        side = max(_CLOSE_UP_MARGIN * max(right - left, bottom - top), _LEAST_CLOSE_UP * min(image.size))
        if side >= min(image.size):
            return self
        x, y = np.clip([(left + right - side) / 2, (top + bottom - side) / 2], 0, np.subtract(image.size, side))
        square = image.crop((int(x), int(y), math.ceil(x + side), math.ceil(y + side)))
        return Frame(self.time, StillPicture(square), self.clock)

    def compress(self) -> JpegPicture:
        """Become JPEG for good. It is encoded once, so that saving and loading again loses nothing further."""
        if not isinstance(picture := self.picture, JpegPicture):
            self.picture = picture = JpegPicture(encode_jpeg(picture.render(fit_within(picture.size, MAX_KEPT_SIDE))))
        return picture

    @property
    def raw_pixels(self) -> int:
        """How many it holds uncompressed."""
        picture = self.picture
        return 0 if isinstance(picture, JpegPicture) else math.prod(picture.size)

    def __repr__(self) -> str:
        width, height = fit_within(self.picture.size, MAX_KEPT_SIDE)
        return f"Frame(time={self.time:g}, size={width}x{height})"


def frame_labels(frames: Sequence[Frame]) -> list[str]:
    """Clock times, and for frames that have none their times, as finely as it takes to tell them apart."""
    labels = zip(frames, time_labels([frame.time for frame in frames]), strict=True)
    return [label if frame.clock is None else format_moment(frame.time, frame.clock) for frame, label in labels]


def fit_within(size: Size, longest_side: int) -> Size:
    scale = min(1.0, longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def thumbnail(picture: Picture) -> Pixels:
    """The whole picture squeezed to an encoder's size. A crop would hide captions at the edges."""
    return np.asarray(picture.render((THUMBNAIL_SIDE, THUMBNAIL_SIDE)))


def encode_jpeg(image: Image.Image, comment: bytes = b"", quality: int = 92) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality, subsampling="4:4:4", comment=comment)
    return buffer.getvalue()


def check_size(size: Size) -> None:
    if not 0 < size[0] * size[1] <= MAX_SOURCE_PIXELS:
        raise InputError(f"the picture is {size[0]}x{size[1]}; the limit is 1 to {MAX_SOURCE_PIXELS:,} pixels")


def _checked_seconds(name: str, seconds: object) -> float:
    if not isinstance(seconds, Real) or not 0 <= float(seconds) < MAX_SECONDS:
        raise InputError(f"a frame's {name} must be a number of seconds, 0 or more, not {seconds!r}")
    return abs(float(seconds))  # -0.0 passes for 0, but would put a sign in a file's name


def _checked_array(array: object) -> Pixels:
    if not isinstance(array, np.ndarray):
        raise InputError(f"a frame must be a PIL image or an RGB uint8 array, not {type(array).__name__}")
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise InputError(
            f"a frame must be an RGB uint8 array of shape (height, width, 3), not {array.dtype} {array.shape}"
        )
    check_size((array.shape[1], array.shape[0]))
    return array
