"""What `memory.json` holds."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Base64Bytes, BaseModel, Field, NonNegativeInt

from svmem.frame import Frame
from svmem.limits import MAX_CAPACITY, MAX_FPS, MIN_FPS
from svmem.models.encoder.reuse import Encoding
from svmem.selectors.base import State
from svmem.sources.playlist import Bookmark

FORMAT = "svmem-memory"
VERSION = 1
FRAME_PATH = r"frames/\d+\.\d{3}s-([0-9a-f]{12})\.jpg"


UnixTime = Annotated[float, Field(ge=0, lt=1e11)] | None


class Settings(BaseModel, frozen=True):
    capacity: Annotated[int, Field(ge=1, le=MAX_CAPACITY)]
    selector: str
    encoder: str | None
    fps: Annotated[float, Field(ge=MIN_FPS, le=MAX_FPS)] = 1.0
    """The rate of the latest source, and so the default for the next."""
    fade: bool | None = None
    """None until a live frame comes, which turns it on."""
    horizon: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


@dataclass(frozen=True)
class Snapshot:
    """A whole memory at one moment."""

    settings: Settings
    frames: list[Frame]
    newest: Frame | None
    last_clock: float | None
    bookmarks: list[Bookmark]
    state: State
    reference: Encoding | None


class Header(BaseModel):
    format: str
    version: int


class FrameEntry(BaseModel):
    time: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    path: Annotated[str, Field(pattern=f"^{FRAME_PATH}$")]
    clock: UnixTime = None


class Manifest(Header):
    seen: NonNegativeInt
    frames: Annotated[list[FrameEntry], Field(max_length=MAX_CAPACITY)]
    newest: FrameEntry | None
    last_clock: UnixTime
    """The newest frame's, which must outlast a frame that expires."""
    settings: Settings
    bookmarks: list[Bookmark]
    state: Base64Bytes
    """The selector's arrays, as safetensors."""
    reference: Base64Bytes | None = None
    """The last frame to be encoded, likewise."""

    @property
    def entries(self) -> list[FrameEntry]:
        return [*self.frames, self.newest] if self.newest else self.frames
