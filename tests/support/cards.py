"""Test cards: pictures that say which second they are, which way is up, and whether they are stretched."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

INPUTS = Path(__file__).parent.parent / "inputs"


def card(second, size=(320, 180), moment=0):
    width, height = size
    image = Image.new("RGB", size, (48, 48, 48))
    draw = ImageDraw.Draw(image)

    def box(left, top, right, bottom, colour):
        draw.rectangle((left * width, top * height, right * width, bottom * height), colour)

    box(0, 0, 0.2, 0.15, "red")
    box(0.8, 0, 1, 0.15, "blue")
    for bit in range(8):
        one = second >> (7 - bit) & 1
        box(0.11 + 0.1 * bit, 0.21, 0.19 + 0.1 * bit, 0.37, "white" if one else "black")
        box(0.11 + 0.1 * bit, 0.38, 0.19 + 0.1 * bit, 0.54, "black" if one else "white")
    half = 0.12 * min(size)
    draw.rectangle((width / 2 - half, 0.78 * height - half, width / 2 + half, 0.78 * height + half), "white")
    box(0.7 + moment % 20 / 80, 0.7, 0.74 + moment % 20 / 80, 0.9, "green")
    return image


def pixel(image, x, y):
    return np.array(image.getpixel((int(x * image.width), int(y * image.height))), int)


def read_second(image):
    second = 0
    for bit in range(8):
        contrast = (pixel(image, 0.15 + 0.1 * bit, 0.29) - pixel(image, 0.15 + 0.1 * bit, 0.46)).mean()
        assert abs(contrast) >= 60, "not a valid card"
        second = second * 2 + int(contrast > 0)
    return second


def is_upright(image):
    left, right = pixel(image, 0.1, 0.075), pixel(image, 0.9, 0.075)
    return left[0] > left[2] + 80 and right[2] > right[0] + 80


def squareness(image):
    white = np.asarray(image).min(axis=2) > 150
    column = white[int(0.6 * image.height) :, image.width // 2]
    row = white[int(0.78 * image.height), int(0.3 * image.width) : int(0.68 * image.width)]
    return row.sum() / column.sum()


def write_video(path, images, *, fps=10, codec="libx264", options=None, prepare=None, retime=None, **open_options):
    """`prepare` may change the stream before it starts, and `retime` each packet, given its number."""
    images = list(images)
    with av.open(str(path), "w", **open_options) as output:
        stream = output.add_stream(codec, rate=fps, options=options or {})
        stream.codec_context.width, stream.codec_context.height = images[0].size
        if prepare:
            prepare(stream)
        frames = [av.VideoFrame.from_image(image) for image in images]
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = number, 1 / Fraction(fps)
        packets = [packet for frame in [*frames, None] for packet in stream.encode(frame)]
        for number, packet in enumerate(packets):
            if retime:
                retime(number, packet)
            output.mux(packet)
    return path


def cards(seconds, fps=10, first=0, size=(320, 180)):
    return [card(first + number // fps, size, number) for number in range(seconds * fps)]
