"""Pictures that clients push."""

import io
import threading

from PIL import Image

from svmem.common.images import UNREADABLE
from svmem.errors import InputError
from svmem.frame import Picture, StillPicture, fit_within
from svmem.limits import MAX_KEPT_SIDE, MAX_UPLOAD_PIXELS
from svmem.service.errors import TooLarge

# A progressive JPEG of the largest size takes 150 MB to decode, however small the result.
_decoding = threading.Semaphore(2)


def decode_upload(data: bytes) -> Picture:
    """At no more than the size at which it would be kept."""
    try:
        with _decoding, Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
            if image.width * image.height > MAX_UPLOAD_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, fit_within(image.size, MAX_KEPT_SIDE))
            picture = StillPicture(image)
            size = fit_within(picture.size, MAX_KEPT_SIDE)
            return picture if size == picture.size else StillPicture(picture.render(size))
    except Image.DecompressionBombError:
        raise TooLarge(f"a frame may have at most {MAX_UPLOAD_PIXELS:,} pixels") from None
    except UNREADABLE:
        raise InputError("the body must be one whole JPEG picture") from None
