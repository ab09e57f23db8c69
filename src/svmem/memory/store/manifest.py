"""What `memory.json` holds."""

from typing import Annotated

from pydantic import Base64Bytes, BaseModel, Field, NonNegativeInt, field_validator

from svmem.limits import MAX_CAPACITY, MAX_SECONDS
from svmem.memory.settings import Settings
from svmem.sources.bookmarks import Bookmark

FORMAT = "svmem-memory"
VERSION = 1
FRAME_PATH = r"frames/\d+\.\d{3}s-([0-9a-f]{12})\.jpg"


UnixTime = Annotated[float, Field(ge=0, lt=MAX_SECONDS)] | None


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

    @field_validator("settings")
    @classmethod
    def _complete(cls, settings: Settings) -> Settings:
        if settings.selector is None or "capacity" not in settings.given():
            raise ValueError("the capacity or the selector is missing")
        return settings

    @property
    def entries(self) -> list[FrameEntry]:
        return [*self.frames, self.newest] if self.newest else self.frames
