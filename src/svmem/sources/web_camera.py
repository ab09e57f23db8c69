"""A camera that sends whole pictures over HTTP: one for each request, or MJPEG without end."""

import io
import threading
import time
from collections.abc import Generator
from contextlib import closing
from fractions import Fraction

from PIL import Image

from svmem.common.images import UNREADABLE
from svmem.common.prefetch import prefetched_batches
from svmem.errors import VideoError
from svmem.frame import StillPicture
from svmem.sources import failures, signatures
from svmem.sources.feed import Feed, Pacing, Samples
from svmem.sources.jpegs import split_jpegs
from svmem.sources.sampling import Sampling
from svmem.sources.web import Web, WebFile

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP"]
_CATCHING_UP_SECONDS = 0.25

Arrivals = Generator[tuple[Fraction, bytes]]


class WebCamera(Feed):
    """Pictures are timed as they arrive, and only the sampled ones are decoded."""

    is_live = True

    def __init__(self, web: Web, first: WebFile) -> None:
        self._web, self._first, self._opened_at = web, first, time.monotonic()
        self._closed = threading.Event()

    def samples(self, sampling: Sampling, pacing: Pacing | None = None) -> Samples:
        def drop(samples: int) -> None:
            if pacing:
                pacing.on_skip(samples / sampling.fps)

        origin, failing_since = None, None
        with closing(prefetched_batches(self._arrivals(sampling), lambda _: 1, on_drop=drop)) as batches:
            for ((seconds, data),) in batches:
                try:
                    picture = StillPicture(Image.open(io.BytesIO(data), formats=FORMATS))
                except UNREADABLE:
                    failing_since = seconds if failing_since is None else failing_since
                    if seconds - failing_since >= self._web.timeout:
                        raise failures.unreadable(self._web.address, "its pictures cannot be decoded") from None
                    continue
                failing_since = None
                origin = sampling.interval(seconds) / sampling.rate if origin is None else origin
                yield seconds - origin, picture

    def close(self) -> None:
        self._closed.set()
        self._web.close()

    def _arrivals(self, sampling: Sampling) -> Arrivals:
        """The first picture of each interval. A response that holds just one is asked for again in the next."""
        body, began, next_interval, now = self._first, None, 0, time.monotonic()
        # What has piled up since the camera was opened would be taken for the present.
        fresh_from = now + _CATCHING_UP_SECONDS * (now - self._opened_at > _CATCHING_UP_SECONDS)
        while True:
            count = 0
            with closing(self._pictures(body)) as pictures:
                for picture in pictures:
                    count += 1
                    if body is self._first and time.monotonic() < fresh_from:
                        continue
                    began = began or time.monotonic()
                    seconds = Fraction(round((time.monotonic() - began) * 1000), 1000)
                    if sampling.interval(seconds) >= next_interval:
                        next_interval = sampling.interval(seconds) + 1
                        yield seconds, picture
            if not count:
                raise failures.unreadable(self._web.address, "it sent no picture")
            due = began + float(next_interval / sampling.rate) + 0.001 if began else 0
            if count > 1 or self._closed.wait(due - time.monotonic()):
                return
            body = WebFile(self._web, self._web.address.url)

    def _pictures(self, body: WebFile) -> Generator[bytes]:
        with closing(body):
            if is_snapshot(body):
                yield body.whole(self._web.address.name)
                return
            last = time.monotonic()
            for picture in split_jpegs(body):
                if self._closed.is_set():
                    raise VideoError(f"{self._web.address.name} was closed")
                if picture:
                    yield picture
                    last = time.monotonic()
                elif time.monotonic() - last > self._web.timeout:
                    raise failures.timed_out(self._web.address, self._web.timeout)


def is_snapshot(body: WebFile) -> bool:
    """JPEG of no stated length may go on with further pictures."""
    head = b"" if body.content_type.startswith("multipart/") else body.peek(16)
    return signatures.is_picture(head) and (body.size is not None or not head.startswith(signatures.JPEG))
