"""What one source has to say: its subtitles or its sound, in seconds from its first frame."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator
from pathlib import Path

from svmem.common.timecode import format_time
from svmem.sound import Passage, Sound
from svmem.sources.feed import Feed, Listening
from svmem.sources.flaws import warn_of
from svmem.sources.source import Source
from svmem.sources.subtitles import read_subtitles, subtitles_beside

Subtitles = list[Passage] | bool
"""Those of a file that the user named, or whether to look for any."""

Heard = Generator[Sound | list[Passage]]

# In pieces of a second, of which each takes 64 kB.
_MOST_WAITING, _MOST_WAITING_LIVE = 600, 45
_CODEC_DELAY_SECONDS = 0.1


def given_subtitles(given: str | os.PathLike[str] | bool) -> Subtitles:
    return given if isinstance(given, bool) else read_subtitles(Path(given).expanduser())


class Soundtrack:
    """A file is read a second time for it, so that its frames never wait. Any other feed is tapped as it plays."""

    def __init__(self, source: Source, feed: Feed, subtitles: Subtitles, speech: bool, since: float) -> None:
        self._source, self._since = source, since
        self._is_file = bool(source.path and source.path.is_file())
        beside = source.path and self._is_file and subtitles is True and subtitles_beside(source.path)
        self._cues = subtitles if isinstance(subtitles, list) else beside or []
        if self._cues and 0 < feed.stated_seconds <= self._cues[0].start:
            message = f"the subtitles begin at {format_time(self._cues[0].start, 0)}, after the end of {source.name}"
            warn_of(f"{message}; going on without them")
            self._cues = []
        has_own = subtitles is True and feed.has_subtitles and (speech or self._is_file or not source.is_live)
        self.has_subtitles = bool(self._cues) or has_own
        self.has_sound = speech and feed.has_sound and not self.has_subtitles
        self.stated_seconds = feed.stated_seconds
        self.on_skip: Callable[[float], None] = lambda seconds: None

        self._waiting: deque[Sound | Passage] = deque()
        self._changed, self._has_ended, self._is_abandoned = threading.Condition(), False, False
        self._is_tapped = bool(self) and not self._cues and (source.is_live or not self._is_file)
        if self._is_tapped:
            feed.listening = Listening(self.has_sound, since, self._take)

    def __bool__(self) -> bool:
        return self.has_subtitles or self.has_sound

    def heard(self) -> Heard:
        """Subtitles may overlap, so those of a file come all at once."""
        if self._is_tapped:
            yield from self._tapped()
        elif self._cues:
            lead = self._lead()
            yield [Passage(cue.start - lead, cue.end - lead, cue.text) for cue in self._cues]
        else:
            yield from self._read_again()

    def end(self) -> None:
        """The feed has no more."""
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def abandon(self, until: float = math.inf) -> None:
        """Nobody listens any longer. Sound after `until` was never wanted, so it is not skipped."""
        with self._changed:
            self._has_ended = self._is_abandoned = True
            if self._source.is_live:
                wanted = (one.before(until) for one in self._waiting if isinstance(one, Sound))
                self.on_skip(sum(one.end - one.time for one in wanted))
            self._waiting.clear()
            self._changed.notify_all()

    def _lead(self) -> float:
        """A player's clock starts with the file, which may be before its first picture."""
        if not self._is_file:
            return 0
        with self._source.opened() as feed:
            lead = next(feed.skim(), 0)
        return lead if lead > _CODEC_DELAY_SECONDS else 0

    def _read_again(self) -> Heard:
        sounds, cues = deque[Sound](), list[Passage]()

        def take(one: Sound | Passage) -> None:
            sounds.append(one) if isinstance(one, Sound) else cues.append(one)

        with self._source.opened() as feed:
            feed.listening = Listening(self.has_sound, self._since, take)
            for _ in feed.skim():
                while sounds:
                    yield sounds.popleft()
        yield cues

    def _take(self, one: Sound | Passage) -> None:
        with self._changed:
            if not self._source.is_live:
                self._changed.wait_for(lambda: len(self._waiting) < _MOST_WAITING or self._is_abandoned)
            elif len(self._waiting) >= _MOST_WAITING_LIVE and self.has_sound:
                # A third at once, as single seconds between gaps would be of no use.
                skipped = [self._waiting.popleft() for _ in range(_MOST_WAITING_LIVE // 3)]
                self.on_skip(sum(old.end - old.time for old in skipped if isinstance(old, Sound)))
            if not self._is_abandoned:
                self._waiting.append(one)
                self._changed.notify_all()

    def _tapped(self) -> Heard:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._has_ended)
                if not self._waiting:
                    return
                one = self._waiting.popleft()
                self._changed.notify_all()
            yield one if isinstance(one, Sound) else [one]
