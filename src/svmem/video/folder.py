"""Samples from a folder of numbered images."""

import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from PIL import Image

from svmem.errors import VideoError, VideoWarning
from svmem.frame import Picture, StillPicture
from svmem.video.sampling import Sampling

_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".avif"}
_FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "AVIF"]
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+$)?)")


def numbered_images(folder: Path) -> list[Path]:
    """In the order of their numbers: 2.jpg before 10.jpg, and 1.25.jpg before 1.5.jpg."""
    images = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and _NUMBER.search(path.stem)
    ]
    if not images:
        raise VideoError(f"{folder} has no numbered images, such as 0001.jpg")
    return sorted(images, key=_natural_order)


def sample_images(images: list[Path], sampling: Sampling) -> Iterator[tuple[Fraction, Picture]]:
    """Each image is one sample. One that cannot be read leaves its interval empty."""
    unreadable: list[str] = []
    try:
        for index, path in enumerate(images[sampling.first_interval :], sampling.first_interval):
            try:
                with Image.open(path, formats=_FORMATS) as image:
                    picture = StillPicture(image)
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                unreadable.append(f"{path}: {error}")
                continue
            yield index / sampling.rate, picture
    finally:
        if 0 < len(unreadable) < len(images):
            message = f"skipped {len(unreadable)} unreadable image(s), first {unreadable[0]}"
            warnings.warn(message, VideoWarning, stacklevel=1)
    if len(unreadable) == len(images):
        raise VideoError(f"no image could be read; {unreadable[0]}")


def _natural_order(path: Path) -> tuple[list[str | Decimal], str]:
    pieces = _NUMBER.split(path.stem.casefold())
    return [Decimal(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name
