"""Any Pillow image as a viewer would show it: upright, opaque, and in 8-bit RGB."""

import struct
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image

UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, TypeError, struct.error, Image.DecompressionBombError)
"""What Pillow raises for a damaged file."""

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_NEARLY_WHITE = 215


def as_shown(image: Image.Image) -> Image.Image:
    """A copy. Of the EXIF data only the orientation is read, so a bad tag costs no picture."""
    image.load()
    turn = None
    with suppress(*UNREADABLE):
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if image.mode.startswith(("I", "F")):
        image = _in_eight_bits(image)
    image = flattened(image.convert("RGBA")) if image.has_transparency_data else image.convert("RGB")
    return image if turn is None else image.transpose(turn)


def flattened(image: Image.Image) -> Image.Image:
    """RGBA on white, or on black where white would hide all that there is to see."""
    alpha = image.getchannel("A")
    least, most = alpha.getextrema()
    if least == 255 or (most == 0 and image.convert("RGB").getbbox()):  # screen recorders leave the channel at 0
        return image.convert("RGB")
    visible = np.array(image.convert("L").histogram(alpha))
    is_light = visible[:_NEARLY_WHITE].sum() < 0.02 * visible.sum()
    ground = Image.new("RGB", image.size, "black" if is_light else "white")
    ground.paste(image, mask=alpha)
    return ground


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip deep greys to white. Sensors also put 10 or 12 bits in a file of 16, which would be black."""
    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(min=0)
    whites = [1] * (image.mode == "F") + [255, 1023, 4095, 65535]
    white = next((white for white in whites if levels.max() <= white * 1.001), levels.max())
    return Image.fromarray((levels * (255 / white)).round().clip(max=255).astype(np.uint8))
