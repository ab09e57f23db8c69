"""Samples from a folder of numbered images, or from its subfolders in turn."""

import os
import re
from pathlib import Path

from PIL import Image

from svmem.common.images import UNREADABLE
from svmem.errors import VideoError
from svmem.frame import StillPicture
from svmem.sources.feed import Feed, Pacing, Samples
from svmem.sources.flaws import warn_of
from svmem.sources.names import has_a_place, in_order
from svmem.sources.sampling import Sampling

_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".avif"}
_FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "AVIF"]
_DEEPEST = 6


def numbered_images(folder: Path) -> list[Path]:
    if not (images := _images_under(folder, {folder.resolve()}, _DEEPEST)):
        raise VideoError(f"{folder} has no numbered images, such as 0001.jpg")
    return images


class ImageFolder(Feed):
    def __init__(self, images: list[Path]) -> None:
        self._images = images

    def samples(self, sampling: Sampling, pacing: Pacing | None = None) -> Samples:
        """Each image is one sample. One that cannot be read leaves its interval empty."""
        unreadable: list[str] = []
        try:
            for index, path in enumerate(self._images[sampling.first_interval :], sampling.first_interval):
                try:
                    with Image.open(path, formats=_FORMATS) as image:
                        picture = StillPicture(image)
                except UNREADABLE as error:
                    unreadable.append(f"{path}: {error}")
                    continue
                yield index / sampling.rate, picture
        finally:
            if 0 < len(unreadable) < len(self._images):
                warn_of(f"skipped {len(unreadable)} unreadable image(s), first {unreadable[0]}")
        if len(unreadable) == len(self._images):
            raise VideoError(f"no image could be read; {unreadable[0]}")

    def close(self) -> None:
        """Nothing stays open."""


def _images_under(folder: Path, visited: set[Path], depth: int) -> list[Path]:
    """A folder's own images, or else those of its subfolders. A NAS keeps thumbnails under names that begin with @."""
    with os.scandir(folder) as entries:
        listed = {Path(entry): entry.is_dir() for entry in entries if not entry.name.startswith((".", "@"))}
    subfolders = sorted((path for path, is_folder in listed.items() if is_folder and depth), key=Path.is_symlink)
    own = {path: path.stem for path, is_folder in listed.items() if not is_folder and _is_numbered_image(path)}

    below: dict[Path, list[Path]] = {}
    for path in subfolders:
        if (has_a_place(path.name) or not own) and path.resolve() not in visited and os.access(path, os.R_OK):
            visited.add(path.resolve())
            if images := _images_under(path, visited, depth - 1):
                below[path] = images
    placed = {path: path.name for path in below if has_a_place(path.name) or len(below) == 1}
    if below and not (own or placed):
        first, second, *_ = sorted(path.name for path in below)
        raise VideoError(f"{folder} has images in {first} and {second}, whose names give no order; name them in turn")
    if left_out := sorted(below.keys() - (() if own else placed.keys())):
        warn_of(f"{folder}: left out {len(left_out)} subfolder(s) with no place in the order, first {left_out[0].name}")
    return in_order(folder, own) if own else [image for path in in_order(folder, placed) for image in below[path]]


def _is_numbered_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and re.search("[0-9]", path.stem) is not None
