"""The packets of a source's video, from FFmpeg, and whether they ended early."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

import av
from av.format import Flags
from av.packet import Packet
from av.stream import Stream
from av.video.stream import VideoStream

from svmem.errors import InputError, VideoError
from svmem.frame import check_size
from svmem.sources.demuxer import Demuxer
from svmem.sources.flaws import warn_of
from svmem.sources.ratios import exact
from svmem.sources.tracks import decoder_of, main_track, sound_track, subtitle_track, video_tracks

# FFmpeg would draw these text files as the video of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
# In a broadcast stream a longer leap is taken for a new clock, and a shorter one for a dropout.
_LONGEST_DROPOUT_SECONDS = 300.0
_LONGEST_PAUSE_AT_A_SPLICE_SECONDS = 0.5
_ASSUMED_FRAME_RATE = Fraction(25)
_PACKETS_COUNTED = 100
# A camera may send this much of the past at once, to a client that has just come.
_LONGEST_BURST_SECONDS = 60.0
_FASTEST_FRAME_RATE = 60
# FFmpeg indexes every frame of an MP4, also of one without end: 400 MB a day, until it is opened afresh.
_MOST_LIVE_MP4_PACKETS = 100_000


class Container:
    """The main video track of a source. A live one stamps its frames on arrival if it has no stamps of its own."""

    def __init__(self, demuxer: Demuxer, live: bool | None) -> None:
        self._demuxer, self._input = demuxer, demuxer.input
        self.name = demuxer.address.name
        self._flags = Flags(self._input.format.flags)
        self._video_packets = 0
        self._is_cut = self.is_spent = False
        self.tapped: tuple[Stream, Callable[[Packet[Any]], None]] | None = None
        """Another track, and who gets its packets on the way."""
        try:
            self.stream = self._main_stream(count=live is False)
            self.codec = decoder_of(self.stream)
            self.sound, self.subtitles = sound_track(self._input), subtitle_track(self._input)
            self.time_base = exact(self.stream.time_base or Fraction(1, av.time_base))
            self._was_judged = live is None
            self.is_live = not self._outruns_real_time() if live is None else live
            if self.is_live and demuxer.address.is_remote:
                self._await_first_packet()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._demuxer.close()

    def unreadable(self, reason: str) -> VideoError:
        return self._demuxer.unreadable(reason)

    @property
    def failure(self) -> VideoError | None:
        """Why a URL or a webcam stopped sending."""
        return self._demuxer.failure

    @property
    def has_gaps(self) -> bool:
        return self._demuxer.has_gaps

    @property
    def is_still_picture(self) -> bool:
        """Known once a frame is out, since the decoder reads one packet ahead."""
        name = self._input.format.name
        return self._demuxer.is_exhausted and self._video_packets == 1 and (name == "image2" or name.endswith("_pipe"))

    @property
    def frame_rate(self) -> Fraction:
        """For frames that come without a timestamp."""
        if Flags.no_timestamps in self._flags and not self.is_live and not self.codec.framerate:
            warn_of(f"{self.name} has no timestamps and states no frame rate; assuming {_ASSUMED_FRAME_RATE} fps")
        return exact(self.stream.guessed_rate or self.codec.framerate or _ASSUMED_FRAME_RATE)

    @property
    def longest_pause(self) -> float:
        """Seconds beyond which a leap of the clock is not real time."""
        if Flags.ts_discont not in self._flags:
            return math.inf
        path = self._demuxer.address.path
        if (
            self._input.format.name == "hls"
            and path
            and path.is_file()
            and b"#EXT-X-DISCONTINUITY" in path.read_bytes()
        ):
            return _LONGEST_PAUSE_AT_A_SPLICE_SECONDS
        return _LONGEST_DROPOUT_SECONDS

    @property
    def start_seconds(self) -> float:
        """The earliest stamp of any track."""
        return (self._input.start_time or 0) / av.time_base

    def first_offset(self) -> int | None:
        first = next(self._demuxer.preview([self.stream]), None)
        return first.pos if first is not None and first.pos is not None and first.pos >= 0 else None

    def digest(self) -> str | None:
        """Of its first pictures and its extent. Many recordings begin alike, so with no extent there is none."""
        if not any(extent := (self._demuxer.stated_bytes, self._demuxer.stated_seconds)):
            return None
        digest = hashlib.sha256(repr(extent).encode())
        for packet in islice(self._demuxer.preview([self.stream]), _PACKETS_COUNTED):
            digest.update(packet)
        return digest.hexdigest()

    def packets(self) -> Iterator[Packet[Any]]:
        """The video's packets, up to the end or to damage that the demuxer cannot pass."""
        stamps_on_arrival = self.is_live and not self._has_stamps
        wears_out = self.is_live and self._demuxer.address.is_remote and "mp4" in self._input.format.name
        for arrival, packet in self._demuxer.packets(self.stream, self.tapped[0] if self.tapped else None):
            if self.tapped and packet.stream_index != self.stream.index:
                self.tapped[1](packet)
                continue
            if wears_out and packet.is_keyframe and self._video_packets >= _MOST_LIVE_MP4_PACKETS:
                self.is_spent = True
                return
            self._video_packets += 1
            self._is_cut = packet.is_corrupt
            if stamps_on_arrival:
                packet.pts = int(arrival / self.time_base)
            yield packet

    @property
    def ended_early(self) -> bool:
        """Whether the packets ran out too soon. Sound counts too, as it may outlast the picture."""
        demuxer, name = self._demuxer, self._input.format.name
        if self._is_cut or demuxer.is_broken or not demuxer.is_exhausted:
            return demuxer.is_exhausted
        if name == "mpegts":  # its packets have a fixed size, which depends on the variant
            size = self._input.size or 0
            return size > 0 and all(size % packet_size for packet_size in (188, 192, 204))
        if Flags.ts_discont in self._flags and name != "hls":
            return False
        promised = demuxer.stated_seconds
        if name == "avi":  # FFmpeg shortens the duration to fit the file, but leaves the count
            promised = float(self.stream.frames * self.time_base)
        return 0 < demuxer.furthest_seconds < promised - 1 and self._video_packets != self.stream.frames

    @property
    def reached_stated_end(self) -> bool:
        """Whether it was a recording after all, which came too slowly to tell."""
        return self._was_judged and self._demuxer.reached_stated_end

    @property
    def _has_stamps(self) -> bool:
        name = self._input.format.name
        return not (Flags.no_timestamps in self._flags or name == "mpjpeg" or name.endswith("_pipe"))

    def _main_stream(self, count: bool) -> VideoStream:
        if self._input.format.name in _TEXT_FORMATS:
            raise self.unreadable("it is a text file")
        if not (tracks := video_tracks(self._input)):
            raise self.failure or VideoError(f"{self.name} has no video")
        frames, seconds = {track: track.frames for track in tracks}, self._demuxer.stated_seconds
        if count and len(tracks) > 1 and not all(frames.values()) and self._input.format.name != "hls":
            first = Counter(packet.stream_index for packet in islice(self._demuxer.preview(tracks), _PACKETS_COUNTED))
            frames, seconds = {track: first[track.index] for track in tracks}, 0
        stream = main_track(frames, seconds)
        if stream.codec_context is None:
            raise self.unreadable("there is no decoder for its video")
        try:
            check_size((stream.codec_context.width or 1, stream.codec_context.height or 1))
        except InputError as error:
            raise VideoError(f"{self.name}: {error}") from None
        return stream

    def _await_first_packet(self) -> None:
        if next(self._demuxer.preview([self.stream]), None) is None:
            raise self.failure or VideoError(f"{self.name} ended the stream before its first picture")

    def _outruns_real_time(self) -> bool:
        """A recording goes on coming at twice its own pace or more. A camera soon has nothing more to send."""
        seconds, previous = 0.0, None
        for packet in self._demuxer.preview([self.stream]):
            stamp = float(packet.pts * self.time_base) if self._has_stamps and packet.pts is not None else None
            if stamp is None:
                seconds += 1 / _FASTEST_FRAME_RATE
            elif previous is None or stamp > previous or stamp < previous - 1:
                seconds, previous = seconds + min(max(stamp - (stamp if previous is None else previous), 0), 10), stamp
            if (waited := self._demuxer.seconds_open) > 1 and seconds < 2 * waited:
                return False
            if seconds > _LONGEST_BURST_SECONDS:
                return True
        return self.failure is None
