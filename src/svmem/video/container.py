"""Opening a file or pipe, finding its video, and noticing that it ends early."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.format import Flags
from av.packet import Packet
from av.stream import Disposition
from av.video.stream import VideoStream

from svmem.errors import InputError, VideoError, VideoWarning
from svmem.frame import check_size
from svmem.video.address import Address

DEFAULT_TIMEOUT = 15.0

# FFmpeg would draw these text files as the video of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
# In a broadcast stream a longer leap is taken for a new clock, and a shorter one for a dropout.
_LONGEST_DROPOUT_SECONDS = 300.0
_LONGEST_PAUSE_AT_A_SPLICE_SECONDS = 0.5
_ASSUMED_FRAME_RATE = Fraction(25)


class Container:
    """The main video stream of a source. A live one stamps its frames on arrival if it has no stamps of its own."""

    def __init__(self, address: Address, timeout: float = DEFAULT_TIMEOUT, live: bool = False) -> None:
        self.name = address.name
        self.failure: VideoError | None = None
        """Why a URL or a webcam stopped sending."""
        self._address = address
        self._timeout = timeout if address.is_remote else None
        self._broken = False
        self._exhausted = False
        self._furthest_seconds = 0.0
        self._video_packets = 0
        options = {"protocol_whitelist": address.protocols}
        if live or address.is_remote:  # probing delays the first frame; TCP loses no packets and passes firewalls
            options |= {"analyzeduration": "500000", "fpsprobesize": "0", "rtsp_transport": "tcp"}
        if address.device_format == "avfoundation":  # its default of 29.97 is a rate that few cameras offer
            options["framerate"] = "30"
        began = time.monotonic()
        try:
            self._input = av.open(
                address.target,
                format=address.device_format,
                metadata_errors="replace",
                options=options,
                timeout=self._timeout,
            )
        except av.FFmpegError as error:
            self.failure = self._explain(error, began)
        if self.failure:  # raised out here, since PyAV's error holds the URL and must not be chained to ours
            raise self.failure
        try:
            self.stream = self._main_stream()
        except VideoError:
            self.close()
            raise
        self.time_base = self.stream.time_base or Fraction(1, av.time_base)
        self._flags = Flags(self._input.format.flags)
        self.is_live = live or address.is_camera or (address.is_remote and not self._input.duration)
        name = self._input.format.name
        unstamped = Flags.no_timestamps in self._flags or name == "mpjpeg" or name.endswith("_pipe")
        self._stamp_on_arrival = self.is_live and unstamped

    def close(self) -> None:
        self._input.close()

    def unreadable(self, reason: str | None) -> VideoError:
        piped = self._address.protocols == "pipe"
        hint = "; an MP4 whose index is at its end cannot be piped, so name the file" if piped else ""
        return VideoError(f"{self.name} is incomplete or not a readable video ({reason}){hint}")

    @property
    def is_still_picture(self) -> bool:
        """Known once a frame is out, since the decoder reads one packet ahead."""
        name = self._input.format.name
        return self._exhausted and self._video_packets == 1 and (name == "image2" or name.endswith("_pipe"))

    @property
    def frame_rate(self) -> Fraction:
        """For frames that come without a timestamp."""
        if Flags.no_timestamps in self._flags and not self.is_live and not self.stream.codec_context.framerate:
            warnings.warn(
                f"{self.name} has no timestamps and states no frame rate; assuming {_ASSUMED_FRAME_RATE} fps",
                VideoWarning,
                stacklevel=1,
            )
        return self.stream.guessed_rate or self.stream.codec_context.framerate or _ASSUMED_FRAME_RATE

    @property
    def longest_pause(self) -> float:
        """Seconds beyond which a leap of the clock is not real time."""
        if Flags.ts_discont not in self._flags:
            return math.inf
        path = self._address.path
        if (
            self._input.format.name == "hls"
            and path
            and path.is_file()
            and b"#EXT-X-DISCONTINUITY" in path.read_bytes()
        ):
            return _LONGEST_PAUSE_AT_A_SPLICE_SECONDS
        return _LONGEST_DROPOUT_SECONDS

    def packets(self) -> Iterator[Packet[Any]]:
        """The video's packets, up to the end or to damage that the demuxer cannot pass."""
        last_arrival = time.monotonic()
        try:
            for packet in self._input.demux():
                if self._timeout and time.monotonic() - last_arrival > self._timeout:
                    break  # the sound goes on, but not the picture
                if not packet.size:
                    continue
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._furthest_seconds = max(self._furthest_seconds, end)
                if packet.stream_index == self.stream.index:
                    self._video_packets += 1
                    self._broken = packet.is_corrupt
                    if self._stamp_on_arrival:
                        packet.pts = int(time.monotonic() / self.time_base)
                    yield packet
                    last_arrival = time.monotonic()
            if self._timeout and time.monotonic() - last_arrival >= self._timeout:
                self.failure = self._timed_out()
        except av.FFmpegError as error:
            self._broken = True
            self.failure = self._explain(error, last_arrival) if self._timeout else None
        self._exhausted = True

    @property
    def ended_early(self) -> bool:
        """Whether the packets ran out too soon. Sound counts too, as it may outlast the picture."""
        name = self._input.format.name
        if self._broken or self.failure or not self._exhausted:
            return self._exhausted
        if name == "mpegts":  # its packets have a fixed size, which depends on the variant
            size = self._input.size or 0
            return size > 0 and all(size % packet_size for packet_size in (188, 192, 204))
        if Flags.ts_discont in self._flags and name != "hls":
            return False
        promised = (self._input.duration or 0) / av.time_base
        if name == "avi":  # FFmpeg shortens the duration to fit the file, but leaves the count
            promised = float(self.stream.frames * self.time_base)
        return 0 < self._furthest_seconds < promised - 1 and self._video_packets != self.stream.frames

    def _timed_out(self) -> VideoError:
        return VideoError(f"{self.name} timed out: it sent no picture for {self._timeout:g} s")

    def _explain(self, error: av.FFmpegError, waiting_since: float) -> VideoError:
        """Only `strerror` is used, as the error's own text repeats the URL with its password."""
        if self._timeout and time.monotonic() - waiting_since >= self._timeout:
            return self._timed_out()
        if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
            return VideoError(f"{self.name} refused the credentials: wrong user name or password ({error.strerror})")
        if isinstance(error, av.error.HTTPNotFoundError):
            return VideoError(f"{self.name} has no stream at that path ({error.strerror})")
        if self._address.is_remote and "Server returned" in (error.strerror or ""):
            return VideoError(f"{self.name} turned the request down ({error.strerror})")
        if self._address.is_remote and isinstance(error, OSError):
            return VideoError(f"{self.name} is unreachable ({error.strerror})")
        return self.unreadable(error.strerror)

    def _main_stream(self) -> VideoStream:
        if self._input.format.name in _TEXT_FORMATS:
            raise self.unreadable("it is a text file")
        stills = Disposition.attached_pic | Disposition.timed_thumbnails
        streams = [stream for stream in self._input.streams.video if not stream.disposition & stills]
        if not streams:
            raise VideoError(f"{self.name} has no video")
        stream = max(streams, key=_rank)
        if stream.codec_context is None:
            raise self.unreadable("there is no decoder for its video")
        try:
            check_size((stream.width or 1, stream.height or 1))
        except InputError as error:
            raise VideoError(f"{self.name}: {error}") from None
        return stream


def _rank(stream: VideoStream) -> tuple[bool, ...] | tuple[bool, bool, bool, int]:
    """Cover art that is not flagged as such has one frame, or a picture codec."""
    if stream.codec_context is None:
        return (False,)
    return (
        stream.frames != 1,
        stream.codec_context.name not in ("mjpeg", "png", "bmp"),
        Disposition.default in stream.disposition,
        stream.width * stream.height,
    )
