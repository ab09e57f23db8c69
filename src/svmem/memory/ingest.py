"""Samples made ready for the encoder on a thread of their own."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from svmem.common.prefetch import prefetched_batches
from svmem.frame import Pixels
from svmem.models.encoder.base import LARGEST_BATCH, thumbnail
from svmem.sources.playlist import Sample

_SMALLEST_BATCH, _PIXELS_IN_A_BATCH = 4, 8_000_000


class Arrival(NamedTuple):
    sample: Sample
    thumbnail: Pixels | None
    at: float
    """On the monotonic clock."""


def arrivals(
    samples: Iterator[Sample], encoded: bool, stop: threading.Event | None, on_drop: Callable[[int], None] | None
) -> Generator[list[Arrival], None, None]:
    ready = (Arrival(one, thumbnail(one.frame.picture) if encoded else None, time.monotonic()) for one in samples)
    return prefetched_batches(ready, _batch_size, stop, on_drop)


def _batch_size(arrival: Arrival) -> int:
    """A frame that waits is held at full size, and a live one also goes stale."""
    frame = arrival.sample.frame
    room = 0 if frame.clock is not None else _PIXELS_IN_A_BATCH // math.prod(frame.picture.size)
    return min(max(room, _SMALLEST_BATCH), LARGEST_BATCH)
