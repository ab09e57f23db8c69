"""Pictures laid out in a grid, each under its label."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

BACKGROUND = "#15171c"
INK = "#f2f3f5"


def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def labelled_grid(tiles: Sequence[Image.Image], labels: Sequence[str]) -> Image.Image:
    """About as many columns as rows, read left to right. No tile is cropped or stretched."""
    width = max(160, *(tile.width for tile in tiles))
    height = max(tile.height for tile in tiles)
    band, gap = max(24, width // 12), 8
    columns = math.ceil(math.sqrt(len(tiles)))
    rows = math.ceil(len(tiles) / columns)
    grid = Image.new("RGB", (columns * (width + gap) + gap, rows * (height + band + gap) + gap), BACKGROUND)
    draw = ImageDraw.Draw(grid)
    size = band * 3 // 4
    widest = max(draw.textlength(label, font(size)) for label in labels)
    lettering = font(min(size, int(size * (width - 2) / widest)))
    for index, (tile, label) in enumerate(zip(tiles, labels, strict=True)):
        row, column = divmod(index, columns)
        left, top = gap + column * (width + gap), gap + row * (height + band + gap)
        draw.text((left + 2, top + band // 2), label, INK, lettering, anchor="lm")
        grid.paste(tile, (left + (width - tile.width) // 2, top + band + (height - tile.height) // 2))
    return grid
