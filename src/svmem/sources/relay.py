"""Taking a live source's packets as they come, however slowly they are decoded."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from av.packet import Packet

from svmem.sources.feed import Pacing

_STALE_SECONDS = 3.0
_MOST_WAITING_BYTES = 64 << 20


class Relay:
    """Reads on its own thread. When packets have waited too long, it skips ahead to the newest keyframe."""

    def __init__(self, time_base: Fraction, pacing: Pacing, start_seconds: float = 0) -> None:
        """What comes before `start_seconds` has been watched already, and is passed on at once."""
        self._start_seconds = start_seconds
        self._seconds_per_tick = float(time_base)
        self._pacing = pacing
        self._waiting: deque[tuple[float, Packet[Any]]] = deque()
        self._waiting_bytes = 0
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._finished = False
        self._reader: threading.Thread | None = None

    def __call__(self, packets: Iterable[Packet[Any]]) -> Iterator[Packet[Any]]:
        packets, origin = iter(packets), None
        for packet in packets if self._start_seconds else ():
            yield packet
            if not packet.is_discard:
                origin = (packet.pts or 0) if origin is None else origin
                if ((packet.pts or 0) - origin) * self._seconds_per_tick >= self._start_seconds:
                    break
        self._reader = threading.Thread(target=self._read, args=(packets,), name="svmem-relay", daemon=True)
        self._reader.start()
        while True:
            with self._changed:
                since = time.monotonic()
                while not self._changed.wait_for(lambda: self._waiting or self._finished, 1):
                    self._pacing.on_wait(time.monotonic() - since)
                if not self._waiting:
                    return
                packet = self._take()
            yield packet

    def close(self) -> None:
        """Wait for the reader, which must let go of the container before that is closed."""
        self._closed.set()
        if self._reader:
            self._reader.join()

    def _read(self, packets: Iterable[Packet[Any]]) -> None:
        start = None
        try:
            for packet in packets:
                delay = 0.0
                if self._pacing.realtime and not packet.is_discard:
                    seconds = (packet.pts or 0) * self._seconds_per_tick
                    start = time.monotonic() - seconds if start is None else start
                    delay = start + seconds - time.monotonic()
                if self._closed.wait(delay):
                    return
                with self._changed:
                    self._skip_if_behind(packet)
                    self._waiting.append((time.monotonic(), packet))
                    self._waiting_bytes += packet.size
                    self._changed.notify()
        finally:
            with self._changed:
                self._finished = True
                self._changed.notify()

    def _skip_if_behind(self, incoming: Packet[Any]) -> None:
        stale = self._waiting and time.monotonic() - self._waiting[0][0] > _STALE_SECONDS
        if (stale and incoming.is_keyframe) or self._waiting_bytes > _MOST_WAITING_BYTES:
            self._pacing.on_skip(((incoming.pts or 0) - (self._waiting[0][1].pts or 0)) * self._seconds_per_tick)
            self._waiting.clear()
            self._waiting_bytes = 0

    def _take(self) -> Packet[Any]:
        _, packet = self._waiting.popleft()
        self._waiting_bytes -= packet.size
        return packet
