"""One video at 1 frame per second, with what has been worked out about it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path

import av
import safetensors.numpy

from svmem.asking.prompt import LONGEST_SIDE, as_sent
from svmem.common.cache import Cache
from svmem.errors import VideoError
from svmem.frame import Frame, encode_jpeg
from svmem.memory import Settings
from svmem.memory.contents import Contents
from svmem.memory.ingest import ingest, read_ahead
from svmem.models.encoder import Encoder
from svmem.models.encoder.base import OBSERVATION_VERSION, input_side
from svmem.models.hub import model_version
from svmem.models.observation import Observation, from_columns, to_columns
from svmem.sources import Sampling, Source
from svmem.sources.position import Position

# Raise it whenever a change to svmem.sources alters which pixels a sample has.
_DECODING_VERSION = 2


class Clip:
    """A sample is named by its whole second, which is also the time that selectors are given."""

    def __init__(self, path: Path, cache: Cache) -> None:
        self.path = path
        self.cache = cache
        self.source = Source(path.absolute())
        if self.source.length is None:
            raise VideoError(f"{path} is a pipe or a device, which cannot be read twice")

    def __str__(self) -> str:
        return str(self.path)

    @cached_property
    def key(self) -> list[object]:
        """The content, and how it is sampled and decoded."""
        return [self.source.digest(), "1 fps", _DECODING_VERSION, av.ffmpeg_version_info]

    @cached_property
    def seconds(self) -> list[int]:
        """The seconds that have a frame."""
        return self.cache.remember_json("seconds", self.key, lambda: [int(frame.time) for frame in self.frames()])

    @property
    def length(self) -> int:
        return self.seconds[-1] + 1

    def frames(self, seconds: Collection[int] | None = None) -> Iterator[Frame]:
        """Decode the given seconds, or all."""
        if seconds is None:
            yield from (Frame(int(time), picture) for time, picture in self.source.samples(Sampling()))
        elif seconds:
            last = max(seconds)
            for time, picture in self.source.samples(Sampling(first_interval=min(seconds))):
                if int(time) in seconds:
                    yield Frame(int(time), picture)
                if time >= last:
                    return

    def pictures(self, seconds: Collection[int]) -> Callable[[int], bytes]:
        """Cache these frames as JPEG, at the size that a VideoLLM is sent. Returns a reader."""
        return self.derive("pictures", LONGEST_SIDE, seconds, lambda frame: encode_jpeg(as_sent(frame)))

    def derive(
        self, kind: str, method: object, seconds: Collection[int], compute: Callable[[Frame], bytes]
    ) -> Callable[[int], bytes]:
        """Cache `compute` of each of these frames, in one pass over the video. Returns a reader."""
        missing = {second for second in seconds if not self.cache.has(kind, [method, self.key, second])}
        for frame in self.frames(missing):
            self.cache.put(kind, [method, self.key, frame.time], compute(frame))
        return lambda second: self.cache.read(kind, [method, self.key, second])

    def observations(self, encoder: Encoder | None) -> list[Observation]:
        """With no encoder they hold only times."""
        if encoder is None:
            return [Observation(second) for second in self.seconds]
        key = [self.key, model_version(encoder.name), encoder.runtime, input_side(encoder.name), OBSERVATION_VERSION]
        return from_columns(safetensors.numpy.load(self.cache.remember("features", key, lambda: self._encode(encoder))))

    def _encode(self, encoder: Encoder) -> bytes:
        """Through the loop that runs live, for a memory of which only the observations matter."""
        observations: list[Observation] = []
        samples = (Position().then(frame) for frame in self.frames())
        with closing(read_ahead(samples, to_encode=True)) as batches:
            contents = Contents.empty(Settings(capacity=1, archive=0, selector="fifo"))
            ingest(batches, contents, lambda: encoder, [lambda step: observations.append(step.observation)])
        self.cache.remember_json("seconds", self.key, lambda: [observation.time for observation in observations])
        return safetensors.numpy.save(to_columns(observations))
