"""FFmpeg reading a source, with a time limit, and with its errors put into words."""

import re
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING, Any

import av
from av.packet import Packet
from av.stream import Stream

from svmem.errors import VideoError
from svmem.sources import failures
from svmem.sources.address import Address
from svmem.sources.supply import Supply

if TYPE_CHECKING:
    from svmem.sources.hls import Playlist

_MOST_PREVIEWED_BYTES = 64 << 20
_RETRY_SECONDS = 0.005


class Demuxer:
    def __init__(
        self,
        address: Address,
        target: str | Supply | IO[bytes],
        *,
        format: str | None = None,
        options: dict[str, str] | None = None,
        timeout: float | None = None,
        hurried: bool = False,
        playlist: Playlist | None = None,
        on_close: Callable[[], None] | None = None,
    ) -> None:
        """It closes the target. Probing delays the first frame, and is short with a `timeout` or if `hurried`."""
        self.address = address
        self.failure: VideoError | None = None
        self.is_broken = self.is_exhausted = False
        self.furthest_seconds = 0.0
        self._timeout, self._playlist = timeout, playlist
        self._supply = target if isinstance(target, Supply) else None
        self._opened_at = time.monotonic()
        self._previewed: deque[tuple[float, Packet[Any]]] = deque()
        self._resources = ExitStack()
        if on_close:
            self._resources.callback(on_close)
        if not isinstance(target, str):
            self._resources.callback(target.close)

        # A source may name further addresses, which are followed only where the caller allows them.
        options = {"protocol_whitelist": "none"} | (options or {})
        if timeout or hurried:
            options |= {"analyzeduration": "500000", "fpsprobesize": "0"}
        try:
            self.input = av.open(target, "r", format=format, options=options, timeout=timeout, io_open=playlist)
        except av.FFmpegError as error:
            self.failure = self._explain(error, self._opened_at)
        if self.failure:  # raised out here, since PyAV's error holds the URL and must not be chained to ours
            self._resources.close()
            raise self.failure
        self._resources.callback(self.input.close)
        self.stated_seconds = (self.input.duration or 0) / av.time_base
        self._demuxed = self._demux()

    def close(self) -> None:
        self._demuxed.close()
        self._resources.close()

    def unreadable(self, reason: str | None) -> VideoError:
        piped = self._supply and not self.address.is_remote
        hint = "; an MP4 whose index is at its end cannot be piped, so name the file" if piped else ""
        return VideoError(f"{failures.unreadable(self.address, reason)}{hint}")

    @property
    def seconds_open(self) -> float:
        return time.monotonic() - self._opened_at

    @property
    def first_arrival(self) -> float | None:
        pictures = {track.index for track in self.input.streams.video}
        return next((arrival for arrival, packet in self._previewed if packet.stream_index in pictures), None)

    @property
    def has_gaps(self) -> bool:
        return bool(self._playlist and self._playlist.has_gaps)

    @property
    def stated_bytes(self) -> int | None:
        return self._supply.size if self._supply else None

    @property
    def reached_stated_end(self) -> bool:
        has_length = self.stated_bytes is not None
        is_at_end = self.stated_seconds > 1 and abs(self.furthest_seconds - self.stated_seconds) < 1
        return self.is_exhausted and not self.is_broken and (has_length or is_at_end)

    def preview(self, tracks: Sequence[Stream]) -> Iterator[Packet[Any]]:
        """The first packets of these tracks, as many as can be held. `packets` gives them again."""
        indices = {track.index for track in tracks}
        yield from [packet for _, packet in self._previewed if packet.stream_index in indices]
        held = sum(packet.size for _, packet in self._previewed)
        spoken = {track.index for track in (*self.input.streams.audio, *self.input.streams.subtitles)}
        for arrival, packet in self._arrivals(indices, spoken):
            self._previewed.append((arrival, packet))
            if packet.stream_index in indices:
                yield packet
            if (held := held + packet.size) > _MOST_PREVIEWED_BYTES:
                return

    def packets(self, track: Stream, beside: Stream | None) -> Iterator[tuple[float, Packet[Any]]]:
        """Each with the time of its arrival, on the monotonic clock."""
        others = {beside.index} if beside else set()
        while self._previewed:
            if (previewed := self._previewed.popleft())[1].stream_index in {track.index, *others}:
                yield previewed
        yield from self._arrivals({track.index}, others)
        self.is_exhausted = True

    def _arrivals(self, indices: set[int], others: set[int]) -> Iterator[tuple[float, Packet[Any]]]:
        waiting_since = time.monotonic()
        try:
            for packet in () if self.is_broken else self._demuxed:
                if packet is not None and packet.stream_index in indices:
                    yield time.monotonic(), packet
                    waiting_since = time.monotonic()
                elif self._has_timed_out(waiting_since):  # the sound may go on, but not the picture
                    break
                elif packet is not None and packet.stream_index in others:
                    yield (arrival := time.monotonic()), packet
                    waiting_since += time.monotonic() - arrival
        except av.FFmpegError as error:
            self.is_broken = True
            self.failure = self._explain(error, waiting_since) if self._timeout else None
        self.failure = self.failure or self._cause(waiting_since)
        self.is_broken |= self.failure is not None

    def _demux(self) -> Generator[Packet[Any] | None]:
        """None stands for a moment with nothing to read."""
        while True:
            try:
                for packet in self.input.demux():
                    if packet.size and packet.pts is not None and packet.time_base:
                        end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                        self.furthest_seconds = max(self.furthest_seconds, end)
                    yield packet if packet.size else None
                return
            except av.error.BlockingIOError:  # how a webcam on macOS says that its next frame is not there yet
                time.sleep(_RETRY_SECONDS)
                yield None

    def _has_timed_out(self, waiting_since: float) -> bool:
        return self._timeout is not None and time.monotonic() - waiting_since >= self._timeout

    def _cause(self, waiting_since: float) -> VideoError | None:
        """What went wrong before FFmpeg saw it."""
        if (fetcher := self._supply or self._playlist) and fetcher.failure:
            return fetcher.failure
        return failures.timed_out(self.address, self._timeout or 0) if self._has_timed_out(waiting_since) else None

    def _explain(self, error: av.FFmpegError, waiting_since: float) -> VideoError:
        """Only `strerror` is used, as the error's own text repeats the URL with its password."""
        if cause := self._cause(waiting_since):
            return cause
        if status := re.match(r"Server returned (\d)(\d\d)?", error.strerror or ""):
            return failures.turned_down(self.address, int(status[1] + (status[2] or "00")), error.strerror)
        if self.address.is_remote and not (self._supply or self._playlist) and isinstance(error, OSError):
            return failures.unreachable(self.address, error.strerror)
        return self.unreadable(error.strerror)
