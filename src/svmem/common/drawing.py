"""Frames laid out in a grid, each under its time."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from svmem.frame import Frame, fit_within

BACKGROUND = "#15171c"
INK = "#f2f3f5"


def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def labelled_grid(frames: Sequence[Frame], labels: Sequence[str], cell_side: int) -> Image.Image:
    """About as many columns as rows, read left to right. No frame is cropped or stretched."""
    sizes = [fit_within(frame.picture.size, cell_side) for frame in frames]
    width = max(160, *(size[0] for size in sizes))
    height = max(size[1] for size in sizes)
    band, gap = max(24, width // 12), 8
    columns = math.ceil(math.sqrt(len(frames)))
    rows = math.ceil(len(frames) / columns)
    grid = Image.new("RGB", (columns * (width + gap) + gap, rows * (height + band + gap) + gap), BACKGROUND)
    draw = ImageDraw.Draw(grid)
    for index, (frame, label, size) in enumerate(zip(frames, labels, sizes, strict=True)):
        row, column = divmod(index, columns)
        left, top = gap + column * (width + gap), gap + row * (height + band + gap)
        draw.text((left + 2, top + band // 2), label, INK, font(band * 3 // 4), anchor="lm")
        tile = frame.picture.render(size)
        grid.paste(tile, (left + (width - size[0]) // 2, top + band + (height - size[1]) // 2))
    return grid
