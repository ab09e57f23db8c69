"""The sound or the subtitles that lie between a video's packets, put on its frames' timeline."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.packet import Packet
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from svmem.sound import SAMPLE_RATE, Passage, Sound, Wave
from svmem.sources.decoder import Decoder
from svmem.sources.feed import Listening
from svmem.sources.stamps import Restamper
from svmem.sources.subtitles import Captions, plain_dialogue

_PIECE_SECONDS, _JITTER_SECONDS, _SLACK_SECONDS = 1.0, 0.1, 1.0
_MOST_BEFORE_A_PICTURE = 600
_FIELDS_BEFORE_THE_TEXT = 8


class Tap:
    """It runs on the thread that reads the packets, and never raises."""

    def __init__(self, track: AudioStream | SubtitleStream, decoder: Decoder, listening: Listening) -> None:
        self.track, self._decoder, self._listening = track, decoder, listening
        self._early: deque[Sound | Passage] = deque(maxlen=_MOST_BEFORE_A_PICTURE)
        self._clock, self._mixer, self._captions = _SoundClock(decoder.stamps), _Mixer(self._give), Captions()

    def __call__(self, packet: Packet[Any]) -> None:
        with suppress(av.FFmpegError, ValueError):  # a damaged packet is a gap
            if isinstance(self.track, AudioStream):
                self._take_sound(self.track, packet)
            elif packet.pts is not None:
                self._take_subtitle(self.track, packet)

    def finish(self) -> None:
        self._mixer.flush()
        self._give()

    def _take_sound(self, track: AudioStream, packet: Packet[Any]) -> None:
        tick, origin = float(packet.time_base or 0), self._decoder.origin
        time = self._clock.place(None if packet.pts is None else packet.pts * tick)
        self._clock.expected = time + (packet.duration or 0) * tick
        if origin is not None and packet.duration and self._clock.expected - origin < self._listening.since - 1:
            return
        for number, frame in enumerate(track.decode(packet)):
            if not number and frame.pts is not None and packet.pts is not None:
                time += (frame.pts - packet.pts) * tick  # a lead-in has been cut from it
            self._mixer.add(time, frame)
            self._clock.expected = time = time + frame.samples / frame.sample_rate

    def _take_subtitle(self, track: SubtitleStream, packet: Packet[Any]) -> None:
        tick = float(packet.time_base or 0)
        start = (packet.pts or 0) * tick + self._decoder.stamps.offset_seconds
        lines = (line.ass.decode(errors="replace") for line in track.decode(packet) if isinstance(line, AssSubtitle))
        text = "\n".join(plain_dialogue(line.split(",", _FIELDS_BEFORE_THE_TEXT)[-1]) for line in lines)
        self._give(*self._captions.add(start, start + (packet.duration or 0) * tick, text))

    def _give(self, *heard: Sound | Passage) -> None:
        """Times count from the first picture, so what comes before that has to wait for it."""
        self._early += heard
        while self._early and (origin := self._decoder.origin) is not None:
            one = self._early.popleft()
            if isinstance(one, Sound):
                self._listening.take(Sound(one.time - origin, one.wave))
            else:
                self._listening.take(Passage(one.start - origin, one.end - origin, one.text))


class _SoundClock:
    """Follows the picture's clock over a jump, which reaches the sound a little sooner or later."""

    def __init__(self, stamps: Restamper) -> None:
        self.expected: float | None = None
        self._stamps, self._offset = stamps, 0.0

    def place(self, stamp: float | None) -> float:
        picture, offset = self._stamps.newest_seconds, self._stamps.offset_seconds
        if stamp is None:
            return picture if self.expected is None else self.expected
        if self.expected is not None:
            if min(abs(stamp + one - self.expected) for one in (offset, self._offset)) > _SLACK_SECONDS:
                latest = max(self.expected, picture) + max(self._stamps.longest_pause_seconds, _SLACK_SECONDS)
                if not self.expected < stamp + offset <= latest:
                    return self.expected
            elif abs(stamp + self._offset - self.expected) < abs(stamp + offset - self.expected):
                return stamp + self._offset
        self._offset = offset
        return stamp + offset


class _Mixer:
    """Frames of any format to unbroken pieces of about a second."""

    def __init__(self, give: Callable[[Sound], None]) -> None:
        self._give, self._waves = give, list[Wave]()
        self._start = self._end = 0.0
        self._format: object = None
        self._resampler = av.AudioResampler()

    def add(self, time: float, frame: AudioFrame) -> None:
        if self._format != (given := (frame.format.name, frame.layout.name, frame.sample_rate)):
            self._format, self._resampler = given, av.AudioResampler("flt", "mono", SAMPLE_RATE)
        if abs(time - self._end) > _JITTER_SECONDS or self._end - self._start >= _PIECE_SECONDS:
            self.flush()
        if not self._waves:
            self._start = self._end = time
        self._end += frame.samples / frame.sample_rate
        frame.pts = None
        self._waves += [mixed.to_ndarray()[0].astype(np.float32) for mixed in self._resampler.resample(frame)]

    def flush(self) -> None:
        if self._waves:
            waves, self._waves = self._waves, []
            self._give(Sound(self._start, np.nan_to_num(np.concatenate(waves)).clip(-2, 2)))
