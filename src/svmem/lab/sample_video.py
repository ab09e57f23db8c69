"""A three-minute video for the demo, of departure signs between free photographs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
from PIL import Image, ImageDraw

from svmem.common.drawing import font

ABSENT_QUESTION = "What colour was the elephant?"

_SIZE = (640, 360)
_FPS = 2
_PHOTOS = ["astronaut", "coffee", "rocket", "chelsea", "hubble_deep_field", "brick"]
_CITIES = """Lisbon Oslo Cairo Lima Tokyo Dublin Nairobi Denver Hanoi Vienna Sydney Quito
Madrid Seoul Boston Athens Mumbai Prague Dakar Toronto Helsinki Manila Bogota Zurich"""
_PHOTO_SECONDS, _SIGN_SECONDS, _SIGNS_AFTER_A_PHOTO = 18, 3, 4


class Sign(NamedTuple):
    city: str
    gate: str
    seconds: range

    @property
    def question(self) -> str:
        return f"Which gate was the flight to {self.city} leaving from?"


def _sign(number: int, city: str) -> Sign:
    start = (number // _SIGNS_AFTER_A_PHOTO + 1) * _PHOTO_SECONDS + number * _SIGN_SECONDS
    return Sign(city, str(10 + (number + 1) * 37 % 89), range(start, start + _SIGN_SECONDS))


SIGNS = [_sign(number, city) for number, city in enumerate(_CITIES.split())]
"""More than sixteen frames can hold."""


def write_sample_video(path: Path) -> None:
    with av.open(path, "w", format="mp4") as output:
        stream = output.add_stream("libx264", rate=_FPS, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = _SIZE
        for image in _pictures():
            output.mux(stream.encode(av.VideoFrame.from_image(image)))
        output.mux(stream.encode())


def gate_sign(gate: str, size: tuple[int, int], city: str = "") -> Image.Image:
    sign = Image.new("RGB", size, "#ffcc00")
    draw, middle = ImageDraw.Draw(sign), size[0] / 2
    draw.text((middle, size[1] / 2), f"GATE {gate}", "black", font(size[0] // 6), anchor="mm", stroke_width=2)
    draw.text((middle, size[1] / 5), city and f"Flight to {city}", "black", font(size[0] // 12), anchor="mm")
    return sign


def _pictures() -> Iterator[Image.Image]:
    for number, name in enumerate(_PHOTOS):
        yield from _slow_zoom(Image.open(Path(__file__).with_name("photos") / f"{name}.jpg"))
        for sign in SIGNS[number * _SIGNS_AFTER_A_PHOTO :][:_SIGNS_AFTER_A_PHOTO]:
            yield from [gate_sign(sign.gate, _SIZE, sign.city)] * (_SIGN_SECONDS * _FPS)


def _slow_zoom(photo: Image.Image) -> Iterator[Image.Image]:
    for step in range(_PHOTO_SECONDS * _FPS):
        x, y = (side * 0.005 * step / _FPS for side in _SIZE)
        yield photo.resize(_SIZE, Image.Resampling.BILINEAR, box=(x, y, _SIZE[0] - x, _SIZE[1] - y))
