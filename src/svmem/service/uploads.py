"""Pictures that clients push."""

import io

from PIL import Image

from svmem.common.images import UNREADABLE
from svmem.errors import InputError
from svmem.limits import MAX_UPLOAD_PIXELS
from svmem.service.errors import TooLarge


def decode_upload(data: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG"])
        if image.width * image.height > MAX_UPLOAD_PIXELS:
            raise Image.DecompressionBombError
        image.load()
    except Image.DecompressionBombError:
        raise TooLarge(f"a frame may have at most {MAX_UPLOAD_PIXELS:,} pixels") from None
    except UNREADABLE:
        raise InputError("the body must be one whole JPEG picture") from None
    return image
