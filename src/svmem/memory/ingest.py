"""The one loop that every frame goes through: from a sample to its features, a decision, and whoever listens."""

import math
import threading
from collections.abc import Callable, Generator, Iterable, Sequence

from svmem.common.prefetch import prefetched_batches
from svmem.memory.contents import Contents, Step
from svmem.models.encoder import Encoder
from svmem.models.encoder.base import LARGEST_BATCH
from svmem.models.encoder.reuse import LONGEST_REUSE_SECONDS, Encoding, find_encodings
from svmem.sources.position import Sample

Listener = Callable[[Step], None]

_SMALLEST_BATCH, _PIXELS_IN_A_BATCH = 4, 8_000_000


def ingest(
    batches: Iterable[Sequence[Sample]],
    contents: Contents,
    load_encoder: Callable[[], Encoder | None],
    listeners: Sequence[Listener] = (),
    stop: threading.Event | None = None,
) -> None:
    """The encoder is asked for only once there is a frame, so that it loads while more are decoded."""
    for batch in batches:
        for sample, encoding in zip(batch, _encode(batch, contents, load_encoder()), strict=True):
            step = contents.step(sample, encoding)
            for listener in listeners:
                listener(step)
            if stop and stop.is_set():
                return


def read_ahead(
    samples: Generator[Sample],
    to_encode: bool,
    stop: threading.Event | None = None,
    on_drop: Callable[[int], None] | None = None,
) -> Generator[list[Sample]]:
    """Decode and shrink on a thread of their own. With `on_drop`, live samples that wait too long are dropped."""

    def prepared() -> Generator[Sample]:
        try:
            for sample in samples:
                if to_encode:
                    sample.thumbnail()
                yield sample
        finally:
            samples.close()

    return prefetched_batches(prepared(), _batch_size, stop, on_drop, perishes=lambda sample: sample.is_live)


def _encode(batch: Sequence[Sample], contents: Contents, encoder: Encoder | None) -> Sequence[Encoding | None]:
    if encoder is None:
        return [None] * len(batch)
    times, thumbnails = [sample.frame.time for sample in batch], [sample.thumbnail() for sample in batch]
    longest_reuse = min(LONGEST_REUSE_SECONDS, contents.settings.horizon or math.inf)
    return find_encodings(encoder, times, thumbnails, contents.encoding, longest_reuse)


def _batch_size(sample: Sample) -> int:
    """A frame that waits is held at full size, and a live one also goes stale."""
    room = 0 if sample.is_live else _PIXELS_IN_A_BATCH // math.prod(sample.frame.picture.size)
    return min(max(room, _SMALLEST_BATCH), LARGEST_BATCH)
