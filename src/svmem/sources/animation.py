"""Animated WebP, by Pillow. FFmpeg reads it only from PyAV 19 on."""

import io
import time
import warnings
from fractions import Fraction

from PIL import Image

from svmem.common.images import UNREADABLE
from svmem.common.timecode import format_time
from svmem.errors import VideoWarning
from svmem.frame import StillPicture
from svmem.sources import failures
from svmem.sources.address import Address
from svmem.sources.feed import Feed, Pacing, Samples
from svmem.sources.sampling import Sampling

# Browsers show a frame that states 10 ms or less for this long.
_TOO_SHORT_MS, _SHOWN_INSTEAD_MS = 10, 100


class Animation(Feed):
    def __init__(self, address: Address, data: bytes) -> None:
        self._address = address
        try:
            self._image = Image.open(io.BytesIO(data), formats=["WEBP"])
        except UNREADABLE:
            raise failures.unreadable(address, "the animation is damaged") from None

    def samples(self, sampling: Sampling, pacing: Pacing | None = None) -> Samples:
        image, began = self._image, time.monotonic() - sampling.start
        seconds, next_interval = Fraction(0), sampling.first_interval
        for number in range(getattr(image, "n_frames", 1)):
            try:
                image.seek(number)
                image.load()
                picture = StillPicture(image) if sampling.interval(seconds) >= next_interval else None
            except UNREADABLE as error:
                if not number:
                    raise failures.unreadable(self._address, error) from None
                message = (
                    f"{self._address.name} ends early, after {format_time(float(seconds))}; kept what could be read"
                )
                warnings.warn(message, VideoWarning, stacklevel=1)
                return
            if picture:
                if pacing and pacing.realtime:
                    time.sleep(max(0, began + seconds - time.monotonic()))
                next_interval = sampling.interval(seconds) + 1
                yield seconds, picture
            shown = image.info["duration"]
            seconds += Fraction(shown if shown > _TOO_SHORT_MS else _SHOWN_INSTEAD_MS, 1000)

    def close(self) -> None:
        self._image.close()
