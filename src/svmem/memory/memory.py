"""At most K frames of a stream, chosen as they arrive."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from numbers import Real
from pathlib import Path

from PIL import Image

from svmem.asking.prompt import check_question
from svmem.common.progress import activity
from svmem.common.timecode import format_time
from svmem.errors import InputError, StoreError
from svmem.frame import Frame, Pixels, StillPicture
from svmem.memory import store
from svmem.memory.contents import Holding
from svmem.memory.ingest import arrivals
from svmem.models.encoder import Encoder, load_encoder, thumbnail
from svmem.models.encoder.reuse import LONGEST_REUSE_SECONDS, Encoding, find_encodings
from svmem.models.vlm import DEFAULT_MAX_TOKENS, Answer, VideoLLM, load_model
from svmem.selectors import Selector
from svmem.selectors.catalog import create_selector, default_selector, encoder_for, reopen_selector, selector_name
from svmem.sources import Sampling, Source, SourceLike, open_sources
from svmem.sources.address import Address
from svmem.sources.live import Health, follow, time_now
from svmem.sources.playlist import Bookmark, Sample, play

DEFAULT_CAPACITY = 16
_BULK_BYTES = 32 << 20


class Memory:
    """One thread may add frames while others read `frames`, ask or save."""

    def __init__(
        self,
        capacity: int = DEFAULT_CAPACITY,
        selector: str | type[Selector] | None = None,
        *,
        encoder: str | None = None,
        device: str = "auto",
        seed: int = 0,
        fade: bool | None = None,
        horizon: float | None = None,
    ) -> None:
        """`fade` favours the recent past, by default once frames are live. What is `horizon` seconds old is deleted."""
        selector = default_selector(encoder) if selector is None else selector
        self._held = Holding(create_selector(selector, capacity, seed))
        self.settings = store.Settings(
            capacity=self._held.selector.capacity,
            selector=selector_name(selector),
            encoder=encoder_for(self._held.selector, encoder),
        )
        self.device = device
        self.health = Health()
        self._bookmarks: list[Bookmark] = []
        self._revisions: dict[Path, str] = {}
        self._lock, self._saving = threading.RLock(), threading.Lock()
        self.retain(fade=fade, horizon=horizon)

    @property
    def capacity(self) -> int:
        return self.settings.capacity

    @property
    def seen(self) -> int:
        return self._held.selector.seen

    @property
    def frames(self) -> list[Frame]:
        """The kept frames, oldest first."""
        with self._lock:
            return sorted(self._held.slots, key=lambda frame: frame.time)

    @property
    def newest(self) -> Frame | None:
        """The last frame seen, whether or not it was kept."""
        return self._held.newest

    @property
    def expired(self) -> int:
        """Pictures that the horizon has deleted in this process."""
        return self._held.expired

    @property
    def now(self) -> float:
        """The stream time at this moment. On a live memory it runs on while no frames come."""
        return time_now((self._held.selector.last_time, self._held.last_clock))

    def retain(self, *, fade: bool | None = None, horizon: float | None = None) -> None:
        """Change how the past is kept. None leaves a setting as it is, and an infinite horizon lifts it."""
        if horizon is not None and not horizon > 0:
            raise InputError(f"the horizon must be above 0 seconds, not {horizon}")
        changes: dict[str, object] = {} if fade is None else {"fade": fade}
        if horizon is not None:
            changes["horizon"] = None if horizon == math.inf else float(horizon)
        self.settings = self.settings.model_copy(update=changes)

    def add(self, image: Image.Image | Pixels, time: float, *, clock: float | None = None) -> bool:
        """Take one frame at `time` seconds, and return whether it was kept. A live one also has a Unix `clock` time."""
        for name, seconds in (("time", time), ("clock", 0 if clock is None else clock)):
            if not isinstance(seconds, Real) or not 0 <= float(seconds) < 1e11:
                raise InputError(f"a frame's {name} must be a number of seconds, 0 or more, not {seconds!r}")
        frame = Frame(float(time), StillPicture(image), clock=clock)
        (reference,) = self._encodings([frame], [thumbnail(frame.picture) if self.settings.encoder else None])
        return self._step(frame, reference)

    def watch(
        self,
        source: SourceLike | Iterable[SourceLike],
        *,
        fps: float | None = None,
        until: float = math.inf,
        resume: bool = False,
        stop: threading.Event | None = None,
        on_frame: Callable[[Frame], None] | None = None,
    ) -> "Memory":
        """Take a sample from each second of a source, or of several in turn, after what is already here.

        It ends before `until` seconds on the memory's timeline, or soon after `stop` is set. With
        `resume`, a source that has been seen before goes on from where it stopped.
        """
        given = [source] if isinstance(source, str | os.PathLike | Address | Source) else list(source)
        fps = Sampling(self.settings.fps if fps is None else fps).fps
        sources = open_sources(given)
        live = any(one.is_live for one in sources)
        if live and len(sources) > 1:
            raise InputError("a live source is watched on its own; `svmem serve` holds several")
        if live:  # or the first seconds would be dropped while it loads
            self._encoder()
        self.settings = self.settings.model_copy(update={"fps": fps})

        bulk = not live and sum(one.length or 0 for one in sources) >= _BULK_BYTES
        done = threading.Event()
        samples = self._samples(sources, fps, until, resume, done)
        batches = arrivals(samples, bool(self.settings.encoder), stop, self.health.drop if live else None)
        with activity("Watching") as update, closing(batches), ExitStack() as leaving:
            leaving.callback(done.set)
            for batch in batches:
                frames = [sample.frame for sample, _, _ in batch]
                encodings = self._encodings(frames, [pixels for _, pixels, _ in batch], bulk)
                for (sample, _, arrived), reference in zip(batch, encodings, strict=True):
                    with self._lock:
                        self._step(sample.frame, reference)
                        if sample.bookmark:
                            self._bookmarks[sample.place : sample.place + 1] = [sample.bookmark]
                    self.health.lag = time.monotonic() - arrived if live else 0
                    if on_frame:
                        on_frame(sample.frame)
                    if stop and stop.is_set():
                        break
                dropped = f", {self.health.dropped:,} dropped" if self.health.dropped else ""
                update(f"{format_time(frames[-1].time, 0)}, {self.seen:,} frames seen{dropped}")
        return self

    def expire(self) -> None:
        """Delete what has passed the horizon. Adding, asking and saving do so too."""
        with self._lock:
            self._expire(self.now)

    def frames_to_ask(self) -> list[Frame]:
        """The kept frames and the newest one, as of one moment."""
        with self._lock:
            self.expire()
            frames = self.frames
            return frames if self.newest is None or self.newest in frames else [*frames, self.newest]

    def ask(
        self,
        question: str,
        *,
        model: str | VideoLLM | None = None,
        base_url: str | None = None,
        max_images: int | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
    ) -> Answer:
        """Answer from the kept frames and the newest one."""
        check_question(question)
        if not (frames := self.frames_to_ask()):
            cause = "all its frames have passed the horizon" if self.seen else "add a frame or watch a video first"
            raise InputError(f"the memory is empty; {cause}")
        if not isinstance(model, VideoLLM):
            model = load_model(model, base_url=base_url, device=self.device)
        with activity(f"Answering from {len(frames)} frames"):
            return model.answer(frames, question, max_images=max_images, max_tokens=max_tokens)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, redraw: bool = True) -> None:
        """Write a folder that `load` can go on from. Another memory there is replaced only on request."""
        path = Path(folder).expanduser()
        with self._saving:
            with self._lock:
                self.expire()
                snapshot = store.Snapshot(
                    settings=self.settings,
                    frames=self.frames,
                    newest=self.newest,
                    last_clock=self._held.last_clock,
                    bookmarks=list(self._bookmarks),
                    state=self._held.selector.state(),
                    reference=self._held.reference,
                )
            revision = self._revisions.get(path.resolve())
            self._revisions[path.resolve()] = store.save(snapshot, path, revision, overwrite, redraw)

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], *, selector: str | type[Selector] | None = None, device: str = "auto"
    ) -> "Memory":
        """To go on with a selector of your own, name it again: a file is never trusted to name code."""
        path = Path(folder).expanduser()
        snapshot, revision = store.load(path)
        settings = snapshot.settings
        memory = cls(settings.capacity, "fifo", device=device)
        reopened = reopen_selector(settings.selector, selector, settings.capacity)
        try:
            reopened.restore(snapshot.state)
        except KeyError as error:
            raise StoreError(f"{path / store.MANIFEST} is damaged: its state lacks {error}") from None
        memory._held = Holding(reopened, [], snapshot.newest, snapshot.last_clock, snapshot.reference)
        memory._held.seat(snapshot.frames)
        memory.settings, memory._bookmarks, memory._revisions[path.resolve()] = settings, snapshot.bookmarks, revision
        memory.expire()
        return memory

    def __repr__(self) -> str:
        return f"Memory({len(self._held.slots)} of {self.capacity} frames, {self.settings.selector}, seen={self.seen})"

    def _samples(
        self, sources: Sequence[Source], fps: float, until: float, resume: bool, done: threading.Event
    ) -> Iterator[Sample]:
        after = self._held.selector.last_time if self.seen else None
        if sources and sources[0].is_live:
            last = None if after is None else (after, self._held.last_clock)
            return follow(sources[0], fps, after=last, until=until, stop=done, health=self.health)
        return play(sources, fps, after=after, until=until, bookmarks=list(self._bookmarks), resume=resume)

    def _encoder(self, bulk: bool = False) -> Encoder | None:
        return load_encoder(self.settings.encoder, self.device, bulk) if self.settings.encoder else None

    def _encodings(
        self, frames: Sequence[Frame], thumbnails: Sequence[Pixels | None], bulk: bool = False
    ) -> Sequence[Encoding | None]:
        if (encoder := self._encoder(bulk)) is None:
            return [None] * len(frames)
        times, pictures = [frame.time for frame in frames], [pixels for pixels in thumbnails if pixels is not None]
        longest_reuse = min(LONGEST_REUSE_SECONDS, self.settings.horizon or math.inf)
        return find_encodings(encoder, times, pictures, self._held.reference, longest_reuse)

    def _step(self, frame: Frame, reference: Encoding | None) -> bool:
        with self._lock:
            self._held.check_time(frame.time)
            if frame.clock is not None and self.settings.fade is None:
                self.retain(fade=True)
            self._held.selector.fades = bool(self.settings.fade)
            self._expire(frame.time)
            return self._held.step(frame, reference)

    def _expire(self, now: float) -> None:
        if self.settings.horizon is not None and self.seen:
            self._held.expire(now - self.settings.horizon)
