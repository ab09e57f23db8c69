"""Making archived frames and passages searchable, each once: on demand, or while the machine has time to spare."""

import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from svmem.common.priority import yield_to_watching
from svmem.common.progress import activity
from svmem.errors import StoreWarning, described
from svmem.memory.archive import Moment
from svmem.memory.archive.look import Look
from svmem.memory.contents import Contents
from svmem.models.encoder import DEFAULT_ENCODER
from svmem.models.matching.description import Description
from svmem.models.matching.ocr import TextReader
from svmem.models.matching.passages import meaning_of_passage
from svmem.sound import Passage

# By the encoder's probe. docs/archive.md says how it was chosen.
_LEAST_TEXT = 0.7
_TICK_SECONDS, _RETRY_SECONDS, _FRAMES_IN_A_TURN, _LEAVING_SECONDS = 1.0, 600.0, 8, 20.0


def may_hold_text(look: Look, encoder: str | None) -> bool:
    return encoder != DEFAULT_ENCODER or look.text >= _LEAST_TEXT


def index(contents: Contents, moments: Sequence[Moment], stop: threading.Event | None = None) -> None:
    """Describe those that are not yet, in turn, until `stop` is set."""
    reader = TextReader()

    def describe(moment: Moment) -> None:
        with contents.describing:
            if moment.picture.description is None and (frame := contents.fetch(moment)):
                has_text = may_hold_text(moment.look, contents.settings.encoder)
                whole = Description.of(frame, reader if has_text else None)
                contents.describe(moment, whole.with_close_up(frame, moment.look.visitor))

    _in_turn(describe, "frame", [moment for moment in moments if moment.picture.description is None], stop)


def index_speech(contents: Contents | None, passages: Sequence[Passage], stop: threading.Event | None = None) -> None:
    """Likewise. `contents` learns that there is something to save."""

    def embed(passage: Passage) -> None:
        passage.meaning = passage.meaning or meaning_of_passage(passage.text)
        if contents:
            contents.note_indexing()

    _in_turn(embed, "passage", [passage for passage in passages if passage.meaning is None], stop)


def _in_turn[T](work: Callable[[T], None], noun: str, waiting: Sequence[T], stop: threading.Event | None) -> None:
    if not waiting:
        return
    with activity("Indexing") as update:
        for number, one in enumerate(waiting, 1):
            if stop and stop.is_set():
                return
            update(f"{noun} {number:,} of {len(waiting):,}")
            work(one)


class Indexer:
    """Keeps live memories searchable, on one thread. Each gets its turn, with its newest frames."""

    def __init__(self, memories: Callable[[], Iterable[Contents]]) -> None:
        self._memories, self._closing = memories, threading.Event()
        self._thread = threading.Thread(target=self._run, name="svmem-indexer", daemon=True)

    @property
    def is_busy(self) -> bool:
        return self._thread.is_alive()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_LEAVING_SECONDS)  # it may be downloading a model

    def _run(self) -> None:
        yield_to_watching()
        pause, problem = _TICK_SECONDS, None
        while not self._closing.wait(pause):
            try:
                pause = 0 if sum(map(self._take_a_turn, self._memories())) else _TICK_SECONDS
            except Exception as error:  # noqa: BLE001 (watching matters more, and a download may work later)
                if problem != (problem := described(error)):
                    warnings.warn(f"the archive is not being indexed: {problem}", StoreWarning, stacklevel=1)
                pause = _RETRY_SECONDS

    def _take_a_turn(self, contents: Contents) -> int:
        archived = [*contents.log.frames, *contents.moments]
        waiting = [moment for moment in archived if moment.picture.description is None][-_FRAMES_IN_A_TURN:]
        index(contents, waiting, self._closing)
        page = next((page for page in reversed(contents.transcript.pages) if not page.is_indexed), None)
        index_speech(contents, page.passages if page else (), self._closing)
        return len(waiting) + bool(page)
