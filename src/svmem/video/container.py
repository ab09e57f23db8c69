"""Opening a file or pipe, finding its video, and noticing that it ends early."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.format import Flags
from av.packet import Packet
from av.stream import Disposition
from av.video.stream import VideoStream

from svmem.errors import InputError, VideoError, VideoWarning
from svmem.frame import check_size
from svmem.limits import MAX_SOURCE_PIXELS

# FFmpeg would draw these text files as the video of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
# In a broadcast stream a longer leap is taken for a new clock, and a shorter one for a dropout.
_LONGEST_DROPOUT_SECONDS = 300.0
_LONGEST_PAUSE_AT_A_SPLICE_SECONDS = 0.5
_ASSUMED_FRAME_RATE = Fraction(25)


class Container:
    """The main video stream of a file, or of standard input when `path` is None."""

    def __init__(self, path: Path | None, name: str) -> None:
        self.name = name
        self._path = path
        self._broken = False
        self._exhausted = False
        self._furthest_seconds = 0.0
        self._video_packets = 0
        try:
            self._input = av.open(
                # The prefix keeps a name such as "12:30.mp4" from being read as a protocol.
                "pipe:0" if path is None else f"file:{path}",
                metadata_errors="replace",
                options={
                    "protocol_whitelist": "pipe" if path is None else "file,crypto,data",
                    "max_pixels": str(MAX_SOURCE_PIXELS),
                },
            )
        except av.FFmpegError as error:
            raise self.unreadable(error.strerror) from None
        try:
            self.stream = self._main_stream()
        except VideoError:
            self.close()
            raise
        self.time_base = self.stream.time_base or Fraction(1, av.time_base)
        self._flags = Flags(self._input.format.flags)

    def close(self) -> None:
        self._input.close()

    def unreadable(self, reason: str | None) -> VideoError:
        hint = "" if self._path else "; an MP4 whose index is at its end cannot be piped, so name the file"
        return VideoError(f"{self.name} is incomplete or not a readable video ({reason}){hint}")

    @property
    def is_still_picture(self) -> bool:
        """Known once a frame is out, since the decoder reads one packet ahead."""
        name = self._input.format.name
        return self._video_packets == 1 and (name == "image2" or name.endswith("_pipe"))

    @property
    def frame_rate(self) -> Fraction:
        """For frames that come without a timestamp."""
        if Flags.no_timestamps in self._flags and not self.stream.codec_context.framerate:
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
        is_playlist = self._input.format.name == "hls" and self._path and self._path.is_file()
        if is_playlist and self._path and b"#EXT-X-DISCONTINUITY" in self._path.read_bytes():
            return _LONGEST_PAUSE_AT_A_SPLICE_SECONDS
        return _LONGEST_DROPOUT_SECONDS

    def packets(self) -> Iterator[Packet[Any]]:
        """The video's packets, up to the end or to damage that the demuxer cannot pass."""
        try:
            for packet in self._input.demux():
                if not packet.size:
                    continue
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._furthest_seconds = max(self._furthest_seconds, end)
                if packet.stream_index == self.stream.index:
                    self._video_packets += 1
                    self._broken = packet.is_corrupt
                    yield packet
        except av.FFmpegError:
            self._broken = True
        self._exhausted = True

    @property
    def ended_early(self) -> bool:
        """Whether the packets ran out too soon. Sound counts too, as it may outlast the picture."""
        name = self._input.format.name
        if self._broken or not self._exhausted:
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
