"""The memory as programs use it. `Contents` holds it, `ingest` feeds it and `store` saves it."""

from __future__ import annotations  # or `inspect.signature` would look for the names of the layer above

import math
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from PIL import Image

from svmem.common.instant import Instant
from svmem.common.progress import activity
from svmem.common.timecode import format_moment, parse_clock
from svmem.errors import InputError
from svmem.frame import Frame, Pixels, StillPicture
from svmem.memory import store
from svmem.memory.archive import Moment
from svmem.memory.contents import Contents, Step
from svmem.memory.events import Event
from svmem.memory.hearing import Hearing
from svmem.memory.indexing import index, index_speech
from svmem.memory.ingest import Listener, ingest, read_ahead
from svmem.memory.reopening import reopen
from svmem.memory.settings import DEFAULT_ARCHIVE, DEFAULT_CAPACITY, Settings
from svmem.models.encoder import Encoder, load_encoder
from svmem.models.encoder.pixel_encoder import PixelEncoder
from svmem.models.vlm import DEFAULT_MAX_TOKENS, VideoLLM, load_model
from svmem.models.vlm.base import OnText
from svmem.selectors.base import checked_capacity
from svmem.selectors.catalog import SelectorLike
from svmem.sound import Passage
from svmem.sources import SourceLike, open_sources
from svmem.sources.health import Health
from svmem.sources.player import Player
from svmem.sources.soundtrack import given_subtitles

if TYPE_CHECKING:
    from svmem.asking import Answer, Hit
    from svmem.asking.conversation import HistoryLike
    from svmem.asking.schema import SchemaLike
    from svmem.asking.streaming import AnswerStream
    from svmem.asking.timeline import When

DEFAULT_HITS = 5
_BULK_BYTES, _POLL_SECONDS = 32 << 20, 0.2


class Memory:
    """K frames of a stream and an archive of its distinct moments, chosen as they arrive, and what was said.

    One thread may add frames while others read, search, ask or save.
    """

    def __init__(
        self,
        capacity: int = DEFAULT_CAPACITY,
        selector: SelectorLike | None = None,
        *,
        archive: int = DEFAULT_ARCHIVE,
        encoder: str | None = None,
        device: str = "auto",
        seed: int = 0,
        fade: bool | None = None,
        horizon: float | None = None,
    ) -> None:
        """`fade` favours the recent past, by default once frames are live. What is `horizon` seconds old is deleted."""
        wanted = Settings.of(
            capacity=checked_capacity(capacity), archive=archive, encoder=encoder, fade=fade, horizon=horizon
        )
        self._hold(Contents.empty(wanted, selector, seed), device, {})

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        *,
        selector: SelectorLike | None = None,
        archive: int | None = None,
        device: str = "auto",
    ) -> Self:
        """To go on with a selector of your own, name it again: a file is never trusted to name code."""
        return cls._from_folder(Path(folder).expanduser(), Settings.of(archive=archive), selector, device)

    @classmethod
    def open(cls, folder: Path | None, wanted: Settings, device: str = "auto") -> Self:
        """The memory in the folder, which must fit the settings that are given, or else a new one with them."""
        if folder and store.is_memory(folder):
            return cls._from_folder(folder, wanted, wanted.selector, device)
        return cls.__new__(cls)._hold(Contents.empty(wanted), device, {})

    @property
    def settings(self) -> Settings:
        return self.contents.settings

    @property
    def capacity(self) -> int:
        return self.settings.capacity

    @property
    def seen(self) -> int:
        return self.contents.selector.seen

    @property
    def frames(self) -> list[Frame]:
        """The kept frames, oldest first."""
        return self.contents.frames

    @property
    def archive(self) -> list[Moment]:
        """The distinct moments, oldest first."""
        return list(self.contents.moments)

    @property
    def transcript(self) -> list[Passage]:
        """What was said, oldest first."""
        return list(self.contents.transcript.passages)

    @property
    def events(self) -> list[Event]:
        """When something came or changed on a steady view, oldest first."""
        return list(self.contents.log.events)

    @property
    def newest(self) -> Frame | None:
        """The last frame seen, whether or not it was kept."""
        return self.contents.newest

    def add(self, image: Image.Image | Pixels, time: float, *, clock: float | None = None, bgr: bool = False) -> bool:
        """Take one frame at `time` seconds, and return whether it was kept. A live one also has a Unix `clock` time."""
        frame = Frame.of(time, StillPicture(image, bgr), clock)
        return self.add_frame(frame, None if clock is None else Instant.at(float(clock)))

    def add_frame(self, frame: Frame, taken: Instant | None) -> bool:
        """From `taken` on, the stream's time runs by itself."""
        steps: list[Step] = []
        ingest([[self.contents.position.then(frame, taken)]], self.contents, self._encoder, [steps.append])
        return steps[0].kept

    def watch(
        self,
        source: SourceLike | Iterable[SourceLike],
        *,
        fps: float | None = None,
        until: float = math.inf,
        resume: bool = False,
        start: str | float | datetime | None = None,
        subtitles: str | os.PathLike[str] | bool = True,
        speech: bool | None = None,
        speech_model: str | None = None,
        stop: threading.Event | None = None,
        on_frame: Callable[[Frame], None] | None = None,
    ) -> Self:
        """Take a sample from each second of a source, or of several in turn, after what is already here.

        It ends before `until` seconds on the memory's timeline, or soon after `stop` is set. With
        `resume`, a source that has been seen before goes on from where it stopped. `start` is the clock
        time at which a recording began.

        `subtitles` is a file, or whether to look for any. Without them the sound is transcribed: a recording's
        unless `speech` is false, and a live source's only if it is true.
        """
        wanted = Settings.of(fps=self.settings.fps if fps is None else fps, speech=speech, speech_model=speech_model)
        sources, cues = open_sources(source), given_subtitles(subtitles)
        if isinstance(cues, list) and (len(sources) > 1 or any(one.is_live and not one.realtime for one in sources)):
            raise InputError("--subtitles is for one recording; for several, put NAME.srt beside each")
        hearing = Hearing(self.contents, self.health, cues, listens_live=bool(speech))
        position, clock = self.contents.position, None if start is None else parse_clock(start)
        player = Player(
            sources,
            position,
            wanted.fps,
            until=until,
            resume=resume,
            health=self.health,
            on_open=hearing.on_open,
            start=clock,
        )
        if player.may_be_live:  # or the first seconds would be dropped while it loads
            self._encoder()
        bulk = not player.may_be_live and sum(one.length or 0 for one in sources) >= _BULK_BYTES
        self.contents.change(wanted)

        with activity("Watching") as update, ExitStack() as leaving:
            batches = read_ahead(
                player.samples(), bool(self.settings.encoder or self.settings.archive), stop, self.health.drop
            )
            leaving.enter_context(closing(batches))
            leaving.enter_context(hearing)
            leaving.callback(player.stop)
            listeners: list[Listener] = [self._note_lag, hearing.on_step, lambda _: update(self._progress(hearing))]
            listeners += [lambda step: on_frame(step.sample.frame)] if on_frame else []
            ingest(batches, self.contents, partial(self._encoder, bulk), listeners, stop)
            while not ((stop and stop.is_set()) or hearing.wait(_POLL_SECONDS)):
                update(self._progress(hearing))
        return self

    def index(self, stop: threading.Event | None = None) -> Self:
        """Make it all searchable now. A search or a question otherwise does what it needs of that."""
        index_speech(self.contents, self.transcript, stop)
        index(self.contents, self.archive, stop)
        return self

    def search(
        self, text: str, limit: int = DEFAULT_HITS, since: When | None = None, until: When | None = None
    ) -> list[Hit]:
        """The moments that match by their pictures, the text in them or what was said, best first."""
        from svmem.asking import search  # a short cut to the layer above

        return search([self], text, limit, since, until)

    def ask(
        self,
        question: str,
        *,
        since: When | None = None,
        until: When | None = None,
        max_frames: int | None = None,
        system: str | None = None,
        history: HistoryLike | None = None,
        schema: SchemaLike | None = None,
        model: str | VideoLLM | None = None,
        base_url: str | None = None,
        max_images: int | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        on_text: OnText | None = None,
        stop: threading.Event | None = None,
    ) -> Answer:
        """Answer from the frames and the passages that the question needs. `on_text` gets it piece by piece."""
        from svmem.asking import Question, answer, check_askable, evidence_for

        bounds = {"since": since, "until": until, "max_frames": max_frames, "max_images": max_images}
        asked = Question.of(question, system, history, schema, max_tokens=max_tokens, **bounds)
        check_askable(asked, snapshot := self.contents.snapshot())
        if not isinstance(model, VideoLLM):
            model = load_model(model, base_url=base_url, device=self.device)
        evidence = evidence_for(model, asked, self.contents, snapshot, stop)
        with activity(f"Answering from {len(evidence.frames)} frames"):
            return answer(asked, evidence, model, on_text, stop)

    def ask_stream(self, question: str, **options: Any) -> AnswerStream:
        """Like `ask`, but it returns at once, and gives the answer's pieces to a `for` or an `async for`."""
        from svmem.asking.streaming import AnswerStream

        return AnswerStream(lambda on_text, stop: self.ask(question, on_text=on_text, stop=stop, **options))

    async def ask_async(self, question: str, **options: Any) -> Answer:
        """Like `ask`, on a thread of its own. Cancelling it stops the model."""
        import asyncio  # it would slow every start

        stop = threading.Event()
        try:
            return await asyncio.to_thread(self.ask, question, stop=stop, **options)
        finally:
            stop.set()

    def messages(
        self,
        question: str,
        format: str = "openai",
        *,
        since: When | None = None,
        until: When | None = None,
        max_frames: int | None = None,
        history: HistoryLike | None = None,
        max_images: int | None = None,
    ) -> list[dict[str, Any]]:
        """What `ask` would send to a model on a server, for an "openai" or "anthropic" client of your own."""
        from svmem.asking import Question, check_askable, gather_evidence
        from svmem.asking.messages import check_format, messages_for

        check_format(format)
        bounds = {"since": since, "until": until, "max_frames": max_frames, "max_images": max_images}
        asked = Question.of(question, None, history, None, **bounds)
        check_askable(asked, snapshot := self.contents.snapshot())
        return messages_for(asked, gather_evidence(asked, self.contents, snapshot), format)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, redraw: bool = True) -> None:
        """Write a folder that `load` can go on from. Another memory there is replaced only on request."""
        path = Path(folder).expanduser()
        with self._saving:
            snapshot, earlier = self.contents.snapshot(with_state=True), self._receipts.get(path.resolve())
            self._receipts[path.resolve()] = store.save(snapshot, path, earlier, overwrite, redraw)

    def path_of(self, frame: Frame) -> Path | None:
        """Its file, in a folder that this memory was loaded from or saved to."""
        for folder, receipt in reversed(list(self._receipts.items())):
            for path in store.paths_of(frame):
                if path in receipt.intact:
                    return folder / path
        return None

    def is_saved_in(self, folder: Path) -> bool:
        receipt = self._receipts.get(folder.resolve())
        return receipt is not None and receipt.changes == self.contents.changes

    def __repr__(self) -> str:
        held = f"{len(self.frames)} of {self.capacity} frames, {self.contents.archived} archived"
        return f"Memory({held}, {self.settings.selector}, seen={self.seen})"

    @classmethod
    def _from_folder(cls, folder: Path, wanted: Settings, selector: SelectorLike | None, device: str) -> Self:
        contents, receipt = reopen(folder, wanted, selector, device)
        return cls.__new__(cls)._hold(contents, device, {folder.resolve(): receipt})

    def _hold(self, contents: Contents, device: str, receipts: dict[Path, store.Receipt]) -> Self:
        self.contents, self.device, self.health = contents, device, Health()
        self._receipts, self._saving = receipts, threading.Lock()
        return self

    def _encoder(self, bulk: bool = False) -> Encoder | None:
        if self.settings.encoder:
            return load_encoder(self.settings.encoder, self.device, bulk)
        return PixelEncoder() if self.settings.archive else None

    def _note_lag(self, step: Step) -> None:
        self.health.lag = step.sample.age if step.sample.is_live else 0

    def _progress(self, hearing: Hearing) -> str:
        frame = self.newest
        now = f"{format_moment(frame.time, frame.clock, 0)}, " if frame else ""
        dropped = f", {self.health.dropped:,} dropped" if self.health.dropped else ""
        return "; ".join(filter(None, [f"{now}{self.seen:,} frames seen{dropped}", hearing.progress]))
