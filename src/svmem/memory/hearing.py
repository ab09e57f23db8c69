"""Turning sources' subtitles and sound into a memory's transcript, on a thread of its own."""

import heapq
import math
import queue
import threading
import time
import warnings
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Self

from svmem.common.priority import yield_to_watching
from svmem.common.timecode import format_time
from svmem.errors import SpeechWarning, described
from svmem.memory.contents import Contents, Step
from svmem.models.speech.transcriber import Transcriber
from svmem.sound import Passage, Sound
from svmem.sources import Source
from svmem.sources.feed import Feed
from svmem.sources.health import Health
from svmem.sources.playing import Playing
from svmem.sources.soundtrack import Soundtrack, Subtitles

LEAVING_SECONDS = 15.0
_RETRY_SECONDS = 600.0


class _Stopped(Exception):
    pass


@dataclass
class _Job:
    source: Source
    playing: Playing
    soundtrack: Soundtrack
    since: float
    ready: list[tuple[float, list[Passage]]] = field(default_factory=list)
    """A heap of what has been heard, each behind the second up to which all is then done."""
    is_done: bool = False


class Hearing:
    """It may run ahead of the frames, but the memory gets a passage only once it has seen that far."""

    def __init__(self, contents: Contents, health: Health, subtitles: Subtitles, listens_live: bool) -> None:
        self._contents, self._health, self._subtitles, self._listens_live = contents, health, subtitles, listens_live
        self._jobs: dict[Playing, _Job] = {}
        self._waiting: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._lock, self._stopped, self._deadline = threading.RLock(), False, math.inf
        self._thread = threading.Thread(target=self._run, name="svmem-hearing", daemon=True)
        self._deaf_until = 0.0
        self._playing: Playing | None = None
        self._progress: float | None = None

    @property
    def progress(self) -> str | None:
        if not self._health.is_listening:
            return None
        return "listening" if self._progress is None else f"speech heard to {format_time(self._progress, 0)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A recording can be heard later. Of a live source, the words in hand are finished."""
        with self._lock:
            self._stopped, jobs = True, list(self._jobs.values())
            self._deadline = time.monotonic() + (LEAVING_SECONDS - 5) * any(job.source.is_live for job in jobs)
        for job in jobs:
            job.soundtrack.abandon(job.playing.until)
        self._waiting.put(None)
        if self._thread.is_alive():
            self._thread.join(LEAVING_SECONDS)  # it may be downloading the model
        with self._lock:
            for job in jobs:
                job.playing.has_ended |= job.source.is_live and not job.source.realtime
                self._hand_over(job)
            self._jobs.clear()
        self._health.is_listening = False

    def on_open(self, source: Source, feed: Feed, playing: Playing) -> Soundtrack | None:
        """On the player's thread."""
        heard = self._contents.transcript.heard.get(playing.place) if playing.place is not None else None
        since = max(playing.began or -math.inf, -math.inf if heard is None else heard)
        speech = self._listens_live if source.is_live else self._contents.settings.speech
        since = max(since, playing.played or -math.inf) if source.is_live else since
        self._check_not_too_late(source, since)
        soundtrack = Soundtrack(source, feed, self._subtitles, speech, since)
        soundtrack.on_skip = self._health.skip_speech
        if source.is_live and speech and not soundtrack:
            self._complain(f"{source.name} sends no sound")
        with self._lock:
            if self._stopped or not soundtrack:
                soundtrack.abandon()
                return None
            self._health.is_listening |= soundtrack.has_sound
            self._jobs[playing] = job = _Job(source, playing, soundtrack, since)
            self._waiting.put(job)
            if self._thread.ident is None:
                self._thread.start()
        return soundtrack

    def on_step(self, step: Step) -> None:
        if playing := step.sample.playing:
            if self._playing and self._playing is not playing:  # its last samples may have been dropped
                self._playing.seen = self._playing.played
            self._playing, playing.seen = playing, step.sample.played
        with self._lock:
            for job in [job for job in self._jobs.values() if job.ready or job.is_done]:
                self._hand_over(job)

    def wait(self, seconds: float) -> bool:
        """For all that has been opened to be heard. Returns whether it has been."""
        self._waiting.put(None)
        if self._thread.is_alive():
            self._thread.join(seconds)
        return not self._thread.is_alive()

    def _check_not_too_late(self, source: Source, since: float) -> None:
        given = self._subtitles if isinstance(self._subtitles, list) else []
        passed_over = {cue.text for cue in given if cue.end <= since}
        if passed_over and passed_over.isdisjoint(one.text for one in self._contents.transcript.passages):
            message = f"{source.name} was watched to {format_time(since, 0)} without these subtitles"
            warnings.warn(f"{message}; to have them all, use --overwrite", SpeechWarning, stacklevel=1)

    def _run(self) -> None:
        yield_to_watching()
        while (job := self._waiting.get()) and not self._is_late():
            try:
                with suppress(_Stopped):
                    self._hear(job)
            except Exception as error:  # noqa: BLE001 (the frames matter more)
                self._complain(described(error), "; the frames are kept")
                self._health.has_unheard = True
            finally:
                job.soundtrack.abandon(job.playing.until)
                with self._lock:
                    job.is_done = True
                    self._hand_over(job)

    def _hear(self, job: _Job) -> None:
        transcriber, is_cut = self._transcriber(job, job.since), False
        with closing(job.soundtrack.heard()) as soundtrack:
            for heard in soundtrack:
                self._check()
                if not isinstance(heard, Sound):
                    self._note(job, ((cue.end, [cue]) for cue in heard if cue.end > max(job.since, 0)))
                    continue
                is_cut = heard.end > job.playing.until - 1  # a tapped feed ends with its frames, a little sooner
                if job.source.is_live:
                    transcriber = self._hear_live(job, transcriber, heard.before(job.playing.until))
                else:
                    passages = transcriber.hear(heard.before(job.playing.until))
                    self._note_speech(job, passages, transcriber.heard)
                if heard.end > job.playing.until:
                    break
        if job.soundtrack.has_sound and (job.source.is_live or not self._stopped):
            passages = transcriber.finish(is_cut or self._stopped)
            self._note_speech(job, passages, transcriber.heard)

    def _hear_live(self, job: _Job, transcriber: Transcriber, sound: Sound) -> Transcriber:
        """A camera outlasts a failed download, so the model is tried again."""
        if time.monotonic() >= self._deaf_until:
            try:
                passages = transcriber.hear(sound)
            except _Stopped:
                raise
            except Exception as error:  # noqa: BLE001
                self._complain(described(error), "; still watching")
                self._deaf_until = time.monotonic() + _RETRY_SECONDS
            else:
                self._note_speech(job, passages, transcriber.heard)
                self._health.speech_problem = None if passages else self._health.speech_problem
                return transcriber
        self._health.skip_speech(sound.end - max(transcriber.heard, sound.time - LEAVING_SECONDS))
        return self._transcriber(job, sound.end)

    def _transcriber(self, job: _Job, since: float) -> Transcriber:
        return Transcriber(self._contents.settings.speech_model, since, job.source.is_live, self._check)

    def _note_speech(self, job: _Job, passages: list[Passage], heard: float) -> None:
        if heard > job.since:
            job.since = heard
            self._note(job, [(min(heard, job.playing.until), passages)])
            self._progress = job.playing.placed(Passage(heard, heard, "")).start if job.playing.stretches else None

    def _note(self, job: _Job, heard: Iterable[tuple[float, list[Passage]]]) -> None:
        with self._lock:
            for one in heard:
                heapq.heappush(job.ready, one)
            self._hand_over(job)

    def _hand_over(self, job: _Job) -> None:
        playing, passages, heard = job.playing, list[Passage](), None
        is_all_seen = playing.has_ended and playing.seen == playing.played
        due = min(playing.until, math.inf if is_all_seen else playing.seen)
        extent = max(playing.played, job.soundtrack.stated_seconds)
        while playing in self._jobs and playing.stretches and playing.seen and job.ready and job.ready[0][0] <= due:
            if job.soundtrack.has_subtitles and job.ready[0][1][0].start >= extent:  # they are of a longer cut
                break
            heard, more = heapq.heappop(job.ready)
            passages += more
        if heard is not None:
            self._contents.hear(list(map(playing.placed, sorted(passages))), playing.place, heard)
        if job.is_done and is_all_seen:
            self._jobs.pop(playing, None)

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def _check(self) -> None:
        if self._is_late():
            raise _Stopped

    def _complain(self, problem: str, comfort: str = "") -> None:
        if problem != self._health.speech_problem:
            warnings.warn(f"speech is not being transcribed: {problem}{comfort}", SpeechWarning, stacklevel=1)
        self._health.speech_problem = problem
