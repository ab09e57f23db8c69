"""The memories under one folder, read beside whoever writes them, and new ones from videos in allowed folders."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from svmem.errors import InputError, StoreError
from svmem.limits import MAX_WAITING_VIDEOS
from svmem.memory import Memory, Recorder, Settings, store
from svmem.memory.recorder import FILE_SAVE_SECONDS
from svmem.memory.store.layout import Stamp, stamp
from svmem.sources import Source, signatures
from svmem.sources.bookmarks import Reading

_MEMORIES_HELD = 8


class Library:
    def __init__(self, folder: Path, video_folders: Sequence[Path] = ()) -> None:
        self._folder, self.video_folders = folder.resolve(), [one.resolve() for one in video_folders]
        for needed in video_folders or [folder]:
            if not needed.is_dir():
                raise InputError(f"{needed} does not exist or is not a folder")
        if video_folders and store.is_memory(folder):
            raise InputError(f"{folder} is one memory, and has no room for new ones; name a folder of memories")
        self.watching: dict[str, Future[None]] = {}
        self._worker, self._stop, self._lock = ThreadPoolExecutor(1, "svmem-watch"), threading.Event(), threading.Lock()

    def folders(self) -> dict[str, Path]:
        """By name. A name is only ever looked up here, and never made into a path."""
        if store.is_memory(self._folder):
            return {self._folder.name: self._folder}
        return {path.relative_to(self._folder).as_posix(): path for path in store.memories_under(self._folder)}

    def open(self, name: str, listed: Mapping[str, Path] | None = None) -> Memory:
        """As it was last saved. `listed` is what `folders` gave, and spares another walk if it has the name."""
        if name not in (folders := listed if listed and name in listed else self.folders()):
            some = ", ".join(list(folders)[:20]) or "none"
            raise InputError(f"there is no memory named {name!r}; there are: {some}")
        return _loaded(folders[name], stamp(folders[name] / store.MANIFEST))

    def watch(self, given: str) -> tuple[str, Future[None]]:
        """Its memory's name, which is the video's as in `batch`, and the work. One that was begun goes on."""
        video, name = self._allowed(given)
        with self._lock:
            if name not in self.watching or self.watching[name].done():
                if sum(not work.done() for work in self.watching.values()) >= MAX_WAITING_VIDEOS:
                    raise InputError(f"{MAX_WAITING_VIDEOS} videos are waiting already; try again later")
                self.watching[name] = self._worker.submit(self._watch, video, self._folder / name)
            return name, self.watching[name]

    def close(self) -> None:
        self._stop.set()
        self._worker.shutdown(cancel_futures=True)

    def _allowed(self, given: str) -> tuple[Path, str]:
        """The same refusal whether or not a file elsewhere exists."""
        for root in self.video_folders if "\0" not in given else ():
            video = Path(os.path.realpath(root / os.path.expanduser(given)))  # noqa: PTH111 (Path raises on ~nobody)
            if video.is_relative_to(root) and os.path.isfile(video):  # noqa: PTH113 (and on an overlong name)
                with video.open("rb") as file:
                    if signatures.names_other_files(file.read(signatures.HEAD_BYTES)):
                        raise InputError(f"{given} is a playlist, which could name files anywhere; name a video")
                if any(part.startswith(".") for part in video.relative_to(root).parts):
                    raise InputError(f"{given} is hidden")
                return video, video.relative_to(root).as_posix()
        raise InputError(f"{given!r} is not a file under {' or '.join(map(str, self.video_folders))}")

    def _watch(self, video: Path, folder: Path) -> None:
        source = Source(video)
        store.check_free(folder, overwrite=True)
        memory = Memory.open(folder, Settings())
        bookmarks, reading = memory.contents.position.bookmarks, Reading(source, memory.settings.fps)
        if memory.seen and not any(reading.watched_by(bookmark) is not None for bookmark in bookmarks):
            raise StoreError(f"{folder} holds a memory of another video")
        with Recorder(memory, folder, every=FILE_SAVE_SECONDS):
            memory.watch(source, resume=True, stop=self._stop).index(self._stop)


@lru_cache(_MEMORIES_HELD)
def _loaded(folder: Path, saved: Stamp) -> Memory:
    return Memory.load(folder)
