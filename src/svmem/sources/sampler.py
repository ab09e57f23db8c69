"""From a container's frames to one sample for each interval."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from fractions import Fraction

from svmem.common.timecode import format_time
from svmem.errors import VideoError
from svmem.frame import Picture
from svmem.sources.container import Container
from svmem.sources.decoder import Decoder
from svmem.sources.demuxer import Demuxer
from svmem.sources.feed import Feed, Opening, Pacing, Samples
from svmem.sources.flaws import warn_of
from svmem.sources.picture import Geometry
from svmem.sources.relay import Relay
from svmem.sources.sampling import Sampling
from svmem.sources.tap import Tap


class Sampler(Feed):
    def __init__(self, demuxer: Demuxer, live: bool | None = False) -> None:
        """With None for `live`, its pace decides."""
        self._container = Container(demuxer, live)
        self.is_live = self._container.is_live
        self.first_arrival = demuxer.first_arrival if self.is_live else None
        self.stated_seconds = demuxer.stated_seconds
        self.has_sound, self.has_subtitles = self._container.sound is not None, self._container.subtitles is not None

    def opening(self) -> Opening:
        return Opening(self._container.first_offset(), bool(self._container.stream.frames))

    def digest(self) -> str | None:
        return self._container.digest()

    def samples(self, sampling: Sampling, pacing: Pacing | None = None) -> Samples:
        container = self._container
        with ExitStack() as stack:
            relay = Relay(container.time_base, pacing, float(sampling.start)) if pacing else None
            decoder = Decoder(container, sampling, relay, self.keyframes_only)
            if tap := self._tap(decoder):
                stack.callback(tap.finish)
            if relay:
                stack.callback(relay.close)
            last_time = yield from self._first_of_each_interval(decoder, sampling)

        if last_time is None or (self.is_live and container.failure):
            raise container.failure or container.unreadable("no frame could be decoded")
        self.is_complete, self.is_spent = container.reached_stated_end, container.is_spent
        if not self.is_live and container.ended_early:
            warn_of(f"{container.name} ends early, after {format_time(float(last_time))}; kept what could be read")
        elif not self.is_live and (decoder.damaged or container.has_gaps):
            warn_of(f"{container.name} has damaged frames; kept what could be read")

    def skim(self) -> Iterator[float]:
        decoder = Decoder(self._container, Sampling())
        tap, frames = self._tap(decoder), iter(decoder)
        next(frames, None)
        lead = max(0, (decoder.origin or 0) - self._container.start_seconds)
        yield lead
        yield from (lead for _ in decoder.packets)
        if tap:
            tap.finish()
        yield lead

    def close(self) -> None:
        self._container.close()

    def _tap(self, decoder: Decoder) -> Tap | None:
        container, listening = self._container, self.listening
        if not listening or (track := container.sound if listening.to_sound else container.subtitles) is None:
            return None
        container.tapped = track, (tap := Tap(track, decoder, listening))
        return tap

    def _first_of_each_interval(
        self, decoder: Decoder, sampling: Sampling
    ) -> Generator[tuple[Fraction, Picture], None, Fraction | None]:
        """Returns the time of the last frame."""
        container = self._container
        geometry = Geometry(container.stream, container.codec)
        next_interval = sampling.first_interval
        time = None
        # A damaged frame waits here, and is used only if its interval offers nothing better.
        spare: tuple[Fraction, Picture] | None = None
        for time, frame in decoder:
            if container.is_still_picture:
                raise VideoError(f"{container.name} is a still picture; for numbered images, name their folder")
            interval = sampling.interval(time)
            if spare and sampling.interval(spare[0]) < interval:
                yield spare
                spare = None
            if interval >= next_interval and frame.is_corrupt:
                spare = spare or (time, geometry.picture(frame))
            elif interval >= next_interval:
                spare, next_interval = None, interval + 1
                yield time, geometry.picture(frame)
        if spare:
            yield spare
        return time
