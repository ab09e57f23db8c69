"""Decoding only what the samples need."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import Any

import av
from av.codec.context import ThreadType
from av.packet import Packet
from av.video.frame import VideoFrame

from svmem.limits import MAX_SOURCE_PIXELS
from svmem.sources.bitstream import Bitstream
from svmem.sources.container import Container
from svmem.sources.relay import Relay
from svmem.sources.sampling import Sampling
from svmem.sources.stamps import LONGEST_REORDERING, Restamper

_MOST_HELD_BYTES = 32 << 20
_MOST_HELD_PACKETS = 2000
_PACKETS_DECODED_AFTER_DAMAGE = 300
_FRAMES_SORTED_TOGETHER = 8
_PROGRESSIVE_OR_UNKNOWN = (0, 1)


class Decoder:
    """Yields frames in the order shown, with their times from the first one.

    The first frame of every sampled interval is among them. Packets are held back until such a
    frame needs them, so those after a GOP's last sample are never decoded, and nor are frames
    that no other refers to. Where timestamps cannot be trusted, everything is decoded.
    """

    def __init__(
        self, container: Container, sampling: Sampling, relay: Relay | None = None, keyframes_only: bool = False
    ) -> None:
        self.damaged = False
        self._sampling, self._keyframes_only = sampling, keyframes_only
        self._time_base = container.time_base
        self._codec = container.codec
        # Frame threads hold back one picture for each thread, which a live source cannot wait for.
        self._codec.thread_type = ThreadType.SLICE if relay or keyframes_only else ThreadType.AUTO
        self._codec.options = {"max_pixels": str(MAX_SOURCE_PIXELS)}
        self._bitstream = Bitstream(self._codec)
        self.stamps = Restamper(container.packets(), self._time_base, container.frame_rate, container.longest_pause)
        self.packets = relay(self.stamps) if relay else iter(self.stamps)
        self._origin: int | None = None
        self._next_interval = sampling.first_interval
        self._careful_packets = 0
        self._shown_out_of_order = False
        self._awaited: deque[int] = deque()

    @property
    def origin(self) -> float | None:
        """The first frame's stamp in seconds, once that is out."""
        return None if self._origin is None else float(self._origin * self._time_base)

    def __iter__(self) -> Iterator[tuple[Fraction, VideoFrame]]:
        # Frames always leave a decoder in the right order, even if they carry each other's stamps.
        frames: deque[VideoFrame] = deque()
        stamps: list[int] = []

        def release(leave: int) -> Iterator[tuple[Fraction, VideoFrame]]:
            while len(frames) > leave:
                ticks = heapq.heappop(stamps)
                if self._origin is None:
                    self._origin = ticks
                yield (ticks - self._origin) * self._time_base, frames.popleft()

        previous = None
        for frame in self._decode_keyframes() if self._keyframes_only else self._decode_needed(self.packets):
            ticks = frame.pts if frame.pts is not None else previous or 0
            self._shown_out_of_order |= previous is not None and ticks < previous
            previous = ticks
            while self._awaited and self._awaited[0] <= ticks:
                if self._awaited.popleft() < ticks:  # PyAV does not report every failure
                    self._note_damage()
            frames.append(frame)
            heapq.heappush(stamps, ticks)
            yield from release(0 if self._stamps_are_sound or self._keyframes_only else _FRAMES_SORTED_TOGETHER)
        yield from release(0)

    @property
    def _stamps_are_sound(self) -> bool:
        """Stamps are reordered when, and only when, the codec reorders frames."""
        return not self._shown_out_of_order and self.stamps.saw_reordering == (self._codec.reorder_depth > 0)

    @property
    def _may_skip(self) -> bool:
        return (
            self._origin is not None
            and self._careful_packets <= 0
            and self._stamps_are_sound
            and not (self.stamps.saw_missing and self._codec.reorder_depth)
            and self._codec.field_order in _PROGRESSIVE_OR_UNKNOWN  # a frame's fields may be two packets
        )

    def _decode_needed(self, packets: Iterable[Packet[Any]]) -> Iterator[VideoFrame]:
        held: list[tuple[Packet[Any], bool]] = []
        held_bytes = 0
        for run in _reordering_runs(packets):
            may_skip = self._may_skip
            wanted = self._wanted_stamps(run) if may_skip else set()
            # Frames shown before their keyframe may refer to the GOP before it.
            if may_skip and held and wanted <= {run[0].pts} and self._bitstream.starts_afresh(run[0]):
                held.clear()
                held_bytes = 0
                yield from self._decode(None)
                self._codec.flush_buffers()
            for packet in run:
                needed = not may_skip or packet.pts in wanted
                held.append((packet, self._bitstream.may_skip_if_unreferenced(packet) and not needed))
                held_bytes += packet.size
                if needed or held_bytes > _MOST_HELD_BYTES or len(held) > _MOST_HELD_PACKETS:
                    for due, skippable in held:
                        yield from self._decode(due, skippable)
                    held.clear()
                    held_bytes = 0
        yield from self._decode(None)

    def _decode_keyframes(self) -> Iterator[VideoFrame]:
        for packet in self.packets:
            if self._origin is None:  # times count from the first frame, which need not be a keyframe
                if frames := self._decode(packet):
                    yield from _first_and_keyframes(frames + self._decode(None))
            elif packet.is_keyframe and self._wanted_stamps([packet]):
                self._codec.flush_buffers()
                yield from (frames := self._decode(packet) + self._decode(None))
                if not frames and not self._bitstream.starts_afresh(packet):  # it only begins a slow refresh
                    self._codec.flush_buffers()
                    self._awaited.clear()
                    self._careful_packets = _PACKETS_DECODED_AFTER_DAMAGE
                    yield from self._decode_needed(chain([packet], self.packets))
                    return
        if self._origin is None:
            yield from _first_and_keyframes(self._decode(None))

    def _wanted_stamps(self, run: list[Packet[Any]]) -> set[int | None]:
        wanted = set()
        for packet in sorted((packet for packet in run if not packet.is_discard), key=self._time_of):
            interval = self._sampling.interval(self._time_of(packet))
            if interval >= self._next_interval:
                self._next_interval = interval + 1
                wanted.add(packet.pts)
                self._awaited.append(packet.pts or 0)
        return wanted

    def _time_of(self, packet: Packet[Any]) -> Fraction:
        return ((packet.pts or 0) - (self._origin or 0)) * self._time_base

    def _decode(self, packet: Packet[Any] | None, skippable: bool = False) -> list[VideoFrame]:
        self._codec.skip_frame = "NONREF" if skippable else "DEFAULT"
        self._careful_packets -= 1
        frames = None
        with suppress(av.FFmpegError):
            frames = self._codec.decode(packet)
        if frames is None or any(frame.is_corrupt for frame in frames):
            self._note_damage()
        return frames or []

    def _note_damage(self) -> None:
        self._careful_packets = _PACKETS_DECODED_AFTER_DAMAGE
        # Errors before the first frame only mean that the capture began between keyframes.
        self.damaged |= self._origin is not None


def _first_and_keyframes(frames: list[VideoFrame]) -> list[VideoFrame]:
    return frames[:1] + [frame for frame in frames[1:] if frame.key_frame]


def _reordering_runs(packets: Iterable[Packet[Any]]) -> Iterator[list[Packet[Any]]]:
    """Each packet together with those after it that are shown before it."""
    run: list[Packet[Any]] = []
    for packet in packets:
        if run and ((packet.pts or 0) > (run[0].pts or 0) or len(run) > LONGEST_REORDERING):
            yield run
            run = []
        run.append(packet)
    if run:
        yield run
