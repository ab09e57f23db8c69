"""A three-minute video for the demo, made of public-domain photographs that scikit-image ships."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageOps

from svmem.common.drawing import font
from svmem.errors import needs_extra

QUESTION = "What was the gate number?"
GATE = "47"
SIGN_SECONDS = range(102, 105)

_SIZE = (640, 360)
_FPS = 10
_SHOTS = [
    ("astronaut", 34),
    ("coffee", 28),
    ("rocket", 40),
    ("sign", len(SIGN_SECONDS)),
    ("chelsea", 33),
    ("hubble_deep_field", 24),
    ("brick", 18),
]


def write_sample_video(path: Path) -> None:
    with av.open(path, "w", format="mp4") as output:
        stream = output.add_stream("libx264", rate=_FPS, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = _SIZE
        for image in itertools.chain.from_iterable(_slow_zoom(name, seconds) for name, seconds in _SHOTS):
            output.mux(stream.encode(av.VideoFrame.from_image(image)))
        output.mux(stream.encode())


def gate_sign(gate: str, size: tuple[int, int]) -> Image.Image:
    sign = Image.new("RGB", size, "#ffcc00")
    centre = (size[0] / 2, size[1] / 2)
    ImageDraw.Draw(sign).text(centre, f"GATE {gate}", "black", font(size[0] // 6), anchor="mm", stroke_width=2)
    return sign


def _slow_zoom(name: str, seconds: int) -> Iterator[Image.Image]:
    with needs_extra("demo"):
        from skimage import data
    photo = gate_sign(GATE, _SIZE) if name == "sign" else Image.fromarray(getattr(data, name)()).convert("RGB")
    photo = ImageOps.fit(photo, _SIZE, centering=(0.5, 0.2))
    for step in range(seconds * _FPS):
        x, y = (side * 0.005 * step / _FPS for side in _SIZE)
        yield photo.resize(_SIZE, Image.Resampling.BILINEAR, box=(x, y, _SIZE[0] - x, _SIZE[1] - y))
