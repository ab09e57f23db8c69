"""A fixed camera on which one small thing shows for three seconds."""

import av
import numpy as np
from PIL import Image, ImageDraw

from svmem.common.drawing import font

SIZE, SECONDS, EVENT = (640, 360), 45, range(37, 40)
_NOISE_LEVELS = 3


def caption(image, share):
    """White words, whose height is that share of the picture's."""
    ImageDraw.Draw(image).text(
        (400, 320), "Gate 47", "white", font(round(share * image.height)), stroke_fill="black", stroke_width=1
    )


def person(image, share):
    """A figure 50 levels darker or lighter than what it stands before."""
    height, left, top = share * image.height, 433, 111
    behind = np.asarray(image)[top : top + round(height), left : left + round(height / 3)].mean(axis=(0, 1))
    colour = tuple((behind + (50 if behind.mean() < 128 else -50)).clip(0, 255).astype(int))
    draw = ImageDraw.Draw(image)
    draw.ellipse((left + height / 12, top, left + height / 4, top + height / 6), colour)
    draw.rectangle((left, top + height / 6, left + height / 3, top + height), colour)


def film(path, background, draw, share):
    """As H.264 at 2 frames a second, with sensor noise."""
    quiet = background.resize(SIZE, Image.Resampling.BICUBIC)
    draw(eventful := quiet.copy(), share)
    random = np.random.default_rng(0)
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", rate=2, options={"preset": "veryfast", "crf": "21", "g": "4"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for number in range(2 * SECONDS):
            noise = _NOISE_LEVELS * random.standard_normal((*SIZE[::-1], 1), np.float32)
            pixels = np.asarray(eventful if number // 2 in EVENT else quiet) + noise
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels.clip(0, 255).astype(np.uint8), "rgb24")))
        output.mux(stream.encode())
    return path
