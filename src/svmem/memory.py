"""At most K frames of a stream, chosen as they arrive."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from numbers import Real
from pathlib import Path

from PIL import Image

from svmem import store
from svmem.catalog import create_selector, default_selector, encoder_for, reopen_selector, selector_name
from svmem.encoder import Encoder, load_encoder, thumbnail
from svmem.errors import InputError, StoreError
from svmem.frame import Frame, Pixels, StillPicture
from svmem.observation import Observation
from svmem.prefetch import prefetched_batches
from svmem.progress import activity
from svmem.selectors import Selector
from svmem.timecode import format_time
from svmem.video import Sampling, Source, SourceLike
from svmem.video.playlist import Bookmark, play
from svmem.vlm import DEFAULT_MAX_TOKENS, Answer, VideoLLM, load_model
from svmem.vlm.prompt import check_question

DEFAULT_CAPACITY = 16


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
    ) -> None:
        selector = default_selector(encoder) if selector is None else selector
        self._selector = create_selector(selector, capacity, seed)
        self.settings = store.Settings(
            capacity=self._selector.capacity,
            selector=selector_name(selector),
            encoder=encoder_for(self._selector, encoder),
        )
        self.device = device
        self.newest: Frame | None = None
        """The last frame seen, whether or not it was kept."""
        self._slots: list[Frame] = []
        self._bookmarks: list[Bookmark] = []
        self._revisions: dict[Path, str] = {}
        self._lock = threading.RLock()

    @property
    def capacity(self) -> int:
        return self.settings.capacity

    @property
    def seen(self) -> int:
        return self._selector.seen

    @property
    def frames(self) -> list[Frame]:
        """The kept frames, oldest first."""
        with self._lock:
            return sorted(self._slots, key=lambda frame: frame.time)

    def add(self, image: Image.Image | Pixels, time: float) -> bool:
        """Take one frame at `time` seconds, and return whether it was kept."""
        if not isinstance(time, Real) or not 0 <= float(time) < 1e12:
            raise InputError(f"a frame's time must be a number of seconds, 0 or more, not {time!r}")
        frame = Frame(float(time), StillPicture(image))
        (observation,) = self._observe([frame], [self._thumbnail(frame)])
        return self._step(frame, observation)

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
        names = [source] if isinstance(source, str | os.PathLike) else list(source)
        fps = Sampling(self.settings.fps if fps is None else fps).fps
        sources = [Source(name) for name in names]
        after = self.newest.time if self.newest else None
        samples = play(sources, fps, after=after, until=until, bookmarks=list(self._bookmarks), resume=resume)
        prepared = ((sample, self._thumbnail(sample.frame)) for sample in samples)
        self.settings = self.settings.model_copy(update={"fps": fps})

        batches = prefetched_batches(prepared, Encoder.batch_size, stop)
        with activity("Watching") as update, closing(batches):
            for batch in batches:
                frames = [sample.frame for sample, _ in batch]
                observations = self._observe(frames, [pixels for _, pixels in batch])
                for (sample, _), observation in zip(batch, observations, strict=True):
                    with self._lock:
                        self._step(sample.frame, observation)
                        if sample.bookmark:
                            self._bookmarks[sample.place : sample.place + 1] = [sample.bookmark]
                    if on_frame:
                        on_frame(sample.frame)
                update(f"{format_time(frames[-1].time, 0)}, {self.seen:,} frames seen")
        return self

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
        with self._lock:
            frames, newest = self.frames, self.newest
        if newest is None:
            raise InputError("the memory is empty; add a frame or watch a video first")
        if not isinstance(model, VideoLLM):
            model = load_model(model, base_url=base_url, device=self.device)
        frames = frames if newest in frames else [*frames, newest]
        with activity(f"Answering from {len(frames)} frames"):
            return model.answer(frames, question, max_images=max_images, max_tokens=max_tokens)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a folder that `load` can go on from. Another memory there is replaced only on request."""
        path = Path(folder).expanduser()
        with self._lock:
            bookmarks = list(self._bookmarks)
            snapshot = store.Snapshot(self.settings, self.frames, self.newest, bookmarks, self._selector.state())
        self._revisions[path.resolve()] = store.save(snapshot, path, self._revisions.get(path.resolve()), overwrite)

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], *, selector: str | type[Selector] | None = None, device: str = "auto"
    ) -> "Memory":
        """To go on with a selector of your own, name it again: a file is never trusted to name code."""
        path = Path(folder).expanduser()
        snapshot, revision = store.load(path)
        settings = snapshot.settings
        memory = cls(settings.capacity, "fifo", device=device)
        memory._selector = reopen_selector(settings.selector, selector, settings.capacity)
        try:
            memory._selector.restore(snapshot.state)
        except KeyError as error:
            raise StoreError(f"{path / store.MANIFEST} is damaged: its state lacks {error}") from None
        by_time = {frame.time: frame for frame in snapshot.frames}
        memory._slots = [by_time[time] for time in memory._selector.times]
        memory.settings, memory.newest, memory._bookmarks = settings, snapshot.newest, snapshot.bookmarks
        memory._revisions[path.resolve()] = revision
        return memory

    def __repr__(self) -> str:
        return f"Memory({len(self._slots)} of {self.capacity} frames, {self.settings.selector}, seen={self.seen})"

    def _thumbnail(self, frame: Frame) -> Pixels | None:
        return thumbnail(frame.picture) if self.settings.encoder else None

    def _observe(self, frames: Sequence[Frame], thumbnails: Sequence[Pixels | None]) -> list[Observation]:
        times = [frame.time for frame in frames]
        if self.settings.encoder is None:
            return [Observation(time) for time in times]
        encoder = load_encoder(self.settings.encoder, self.device)
        return encoder.observe(times, [pixels for pixels in thumbnails if pixels is not None])

    def _step(self, frame: Frame, observation: Observation) -> bool:
        with self._lock:
            if self.newest and frame.time <= self.newest.time:
                raise InputError(f"times must increase, but {frame.time:g} s follows {self.newest.time:g} s")
            slot = self._selector.step(observation)
            if slot is not None:
                frame.shrink_to_cap()
                self._slots[slot : slot + 1] = [frame]
            self.newest = frame
        return slot is not None
