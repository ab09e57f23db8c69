"""A container's timestamps, made into one series that never jumps."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from av.packet import Packet

# Jitter and swapped neighbours stay below this; a clock that falls further has restarted.
_SLACK_SECONDS = 1.0
# No encoder puts more frames than this behind one that is shown after them.
LONGEST_REORDERING = 33


class Restamper:
    """Rewrites each packet's `pts`, in ticks of the time base, in the order of decoding.

    A step back, or a leap of over `longest_pause` seconds, is closed up to one frame. A shorter
    pause is real time and stays.
    """

    def __init__(
        self, packets: Iterable[Packet[Any]], time_base: Fraction, frame_rate: Fraction, longest_pause: float
    ) -> None:
        self.saw_missing = False
        self.saw_reordering = False
        self._packets = iter(packets)
        self._ahead: deque[Packet[Any]] = deque()
        self._step = max(1, round(1 / (frame_rate * time_base)))
        self._slack = math.ceil(_SLACK_SECONDS / time_base)
        self._longest_pause = longest_pause / time_base
        self._seconds_per_tick, self.longest_pause_seconds = float(time_base), longest_pause
        self._offset = 0
        self._newest: int | None = None
        self._second_newest = 0

    @property
    def offset_seconds(self) -> float:
        """What is added to the stamps, since the last jump."""
        return self._offset * self._seconds_per_tick

    @property
    def newest_seconds(self) -> float:
        return (self._newest or 0) * self._seconds_per_tick

    def __iter__(self) -> Iterator[Packet[Any]]:
        previous_stamp = None
        while self._peek(0) is not None:
            packet = self._ahead.popleft()
            if not packet.is_discard:  # a hidden lead-in is decoded but never shown
                stamp = packet.pts
                packet.pts = self._place(packet, None if stamp == previous_stamp else stamp)
                previous_stamp = stamp
            packet.dts = None
            yield packet

    def _place(self, packet: Packet[Any], stamp: int | None) -> int:
        if self._newest is None:
            self.saw_missing = stamp is None
            self._newest = stamp or 0
            self._second_newest = self._newest - self._slack
            return self._newest

        expected = self._newest + self._step
        if stamp is None or self._is_stray(stamp + self._offset, expected):
            self.saw_missing = True
            ticks = expected
        else:
            ticks = stamp + self._offset
            # B-frames fall between the two newest frames, however far apart those are.
            floor = self._newest if packet.is_keyframe else self._second_newest
            leapt = ticks - self._newest > max(self._longest_pause, 8 * self._step)
            if ticks < floor - self._slack or leapt:
                self._offset += expected - ticks
                ticks = self._newest = expected
                self._second_newest = expected - self._step
                return ticks

        if ticks > self._newest:
            self._second_newest, self._newest = self._newest, ticks
            # A long duration is a pause, and says nothing of the frame rate.
            if packet.duration and 0 < packet.duration <= self._slack:
                self._step = packet.duration
        else:
            self.saw_reordering = True
        return ticks

    def _is_stray(self, ticks: int, expected: int) -> bool:
        """One wild stamp, after which the clock goes on as before."""
        if ticks < self._second_newest - self._slack:
            return self._second_newest <= self._ticks_ahead(0) <= expected + self._slack
        if ticks > expected + self._slack:
            following = (self._ticks_ahead(distance) for distance in range(LONGEST_REORDERING))
            return all(self._second_newest <= later < ticks for later in following)
        return False

    def _ticks_ahead(self, distance: int) -> float:
        packet = self._peek(distance)
        return math.inf if packet is None or packet.pts is None else packet.pts + self._offset

    def _peek(self, distance: int) -> Packet[Any] | None:
        while len(self._ahead) <= distance:
            if (packet := next(self._packets, None)) is None:
                return None
            self._ahead.append(packet)
        return self._ahead[distance]
