"""Samples from a video file or a pipe."""

import warnings
from collections.abc import Iterator
from fractions import Fraction

from svmem.errors import VideoError, VideoWarning
from svmem.frame import Picture
from svmem.timecode import format_time
from svmem.video.container import Container
from svmem.video.decoder import Decoder
from svmem.video.picture import Geometry
from svmem.video.relay import Relay
from svmem.video.sampling import Sampling


def sample_container(
    container: Container, sampling: Sampling, relay: Relay | None = None
) -> Iterator[tuple[Fraction, Picture]]:
    geometry = Geometry(container.stream)
    decoder = Decoder(container, sampling, relay)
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

    if time is None:
        raise container.failure or container.unreadable("no frame could be decoded")
    if container.is_live:
        return
    if container.ended_early:
        _warn(f"{container.name} ends early, after {format_time(float(time))}; kept what could be read")
    elif decoder.damaged:
        _warn(f"{container.name} has damaged frames; kept what could be read")


def _warn(message: str) -> None:
    warnings.warn(message, VideoWarning, stacklevel=1)
