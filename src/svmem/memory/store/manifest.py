"""What `memory.json` holds."""

import base64
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Self

import safetensors.numpy
from pydantic import (
    Base64Bytes,
    BaseModel,
    Field,
    FiniteFloat,
    NonNegativeInt,
    ValidationError,
    field_validator,
    model_validator,
)
from safetensors import SafetensorError

from svmem.common.instant import Instant
from svmem.errors import DamagedMemory, StoreError, first_problem
from svmem.frame import Frame
from svmem.limits import MAX_CAPACITY, MAX_PASSAGES
from svmem.memory.settings import Settings
from svmem.memory.snapshot import Snapshot
from svmem.memory.store.layout import FRAME_PATH, PAGE_PATH, Seconds, UnixTime, frame_path
from svmem.models.encoder.reuse import Encoding
from svmem.sources.bookmarks import Bookmark
from svmem.sources.position import Position

FORMAT = "svmem-memory"
VERSION = 1


class Header(BaseModel):
    format: str
    version: int


class FrameEntry(BaseModel):
    time: Seconds
    path: Annotated[str, Field(pattern=f"^{FRAME_PATH}$")]
    clock: UnixTime = None


class Manifest(Header):
    seen: NonNegativeInt
    frames: Annotated[list[FrameEntry], Field(max_length=MAX_CAPACITY)]
    newest: FrameEntry | None
    last_clock: UnixTime
    """When the newest frame was taken, which must outlast a frame that expires."""
    settings: Settings
    bookmarks: list[Bookmark]
    state: Base64Bytes
    """The selector's arrays, as safetensors."""
    reference: Base64Bytes | None = None
    """The last frame to be encoded, likewise."""
    archive: str | None = None
    """The name of its catalogue in the database."""
    transcript: Annotated[list[Annotated[str, Field(pattern=f"^{PAGE_PATH}$")]], Field(max_length=MAX_PASSAGES)] = []
    heard: dict[NonNegativeInt, FiniteFloat] = {}

    @classmethod
    def of(cls, snapshot: Snapshot, archive: str | None, pages: Iterable[str]) -> Self:
        def entry(frame: Frame) -> FrameEntry:
            return FrameEntry(time=frame.time, path=frame_path(frame), clock=frame.clock)

        return cls(
            format=FORMAT,
            version=VERSION,
            seen=int(snapshot.state["seen"]),
            frames=list(map(entry, snapshot.frames)),
            newest=entry(snapshot.newest) if snapshot.newest else None,
            last_clock=snapshot.position.taken.clock if snapshot.position.taken else None,
            settings=snapshot.settings,
            bookmarks=list(snapshot.position.bookmarks),
            state=base64.b64encode(safetensors.numpy.save(snapshot.state)),
            reference=base64.b64encode(snapshot.encoding.to_bytes()) if snapshot.encoding else None,
            archive=archive,
            transcript=list(pages),
            heard=dict(snapshot.transcript.heard),
        )

    @classmethod
    def parse(cls, text: bytes, path: Path) -> Self:
        try:
            document = json.loads(text)
            header = Header.model_validate(document)
            if header.format != FORMAT:
                raise StoreError(f"{path} is not an svmem memory")
            if header.version != VERSION:
                raise StoreError(f"{path} has format version {header.version}, not {VERSION}; upgrade svmem")
            return cls.model_validate(document)
        except (ValueError, RecursionError) as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else error if text else "it is empty"
            raise DamagedMemory(f"{path} is damaged or not an svmem memory ({problem})") from None

    def to_json(self) -> bytes:
        unused = {number: {name for name, value in mark if value is None} for number, mark in enumerate(self.bookmarks)}
        return self.model_dump_json(indent=2, exclude={"bookmarks": unused}).encode()

    @property
    def entries(self) -> list[FrameEntry]:
        return [*self.frames, self.newest] if self.newest and self.newest not in self.frames else self.frames

    def snapshot(self, frames: Mapping[float, Frame]) -> Snapshot:
        """With those of its frames that are at hand, by their times."""

        def found(entries: Iterable[FrameEntry | None]) -> list[Frame]:
            return [frames[entry.time] for entry in entries if entry and entry.time in frames]

        state = safetensors.numpy.load(self.state)
        taken = None if self.last_clock is None else Instant.at(self.last_clock)
        position = Position(float(state["last_time"]) if state["seen"] else None, taken, tuple(self.bookmarks))
        newest = next(iter(found([self.newest])), None)
        encoding = Encoding.from_bytes(self.reference) if self.reference else None
        return Snapshot(self.settings, position, found(self.frames), newest, encoding, state)

    @field_validator("settings")
    @classmethod
    def _only_what_is_said(cls, settings: Settings) -> Settings:
        return Settings(archive=0, speech=False).changed_by(settings)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.settings.selector is None or "capacity" not in self.settings.given():
            raise ValueError("its settings lack the capacity or the selector")
        try:
            held = set(self.snapshot({}).state["times"].tolist())
        except SafetensorError, KeyError, TypeError:
            raise ValueError("its state cannot be read") from None
        # The state has more if a frame expired while the memory was open without its selector.
        if not {entry.time for entry in self.frames} <= held or len(self.frames) > self.settings.capacity:
            raise ValueError("its state does not match its frames")
        return self
