"""How a memory is made and kept, whoever says so: a program, the command line, a TOML file or `memory.json`."""

import math
import os
from collections.abc import Callable
from typing import Any, Self

from pydantic import BaseModel, ValidationError, field_validator

from svmem.common.timecode import parse_time
from svmem.errors import InputError, first_problem
from svmem.limits import MAX_ARCHIVE
from svmem.models.hub import canonical_name
from svmem.models.speech import DEFAULT_SPEECH_MODEL
from svmem.selectors.base import checked_capacity
from svmem.sources import Sampling

DEFAULT_CAPACITY, DEFAULT_ARCHIVE = 16, 512


class Settings(BaseModel, frozen=True):
    """It knows which of its values were given, and only those are held against a saved memory."""

    capacity: int = DEFAULT_CAPACITY
    archive: int = DEFAULT_ARCHIVE
    """The most moments to keep beside those frames."""
    selector: str | None = None
    encoder: str | None = None
    """A memory fills in both, and keeps None here if its selector needs no features."""
    fps: float = 1.0
    """The rate of the latest source, and so the default for the next."""
    fade: bool | None = None
    """None until a live frame comes, which turns it on."""
    horizon: float | None = None
    """In seconds. It may be given as `2h`, and is lifted by `none` or infinity."""
    speech: bool = True
    """Whether recordings are transcribed. A live source has to be told each time that it is watched."""
    speech_model: str = DEFAULT_SPEECH_MODEL

    @classmethod
    def of(cls, **options: Any) -> Self:
        """An option that is None was not given."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")
            raise cause if isinstance(cause, InputError) else InputError(first_problem(error)) from None

    def given(self, *names: str) -> dict[str, Any]:
        """Of these settings, or of all."""
        return {name: getattr(self, name) for name in self.model_fields_set & set(names or Settings.model_fields)}

    def changed_by(self, wanted: Settings, *names: str) -> Self:
        return self.model_copy(update=wanted.given(*names))

    def check_fits(self, wanted: Settings, memory: str) -> None:
        """What shaped the selector's state cannot change."""
        for option, given, stored in (
            ("-k", wanted.given().get("capacity"), self.capacity),
            ("--encoder", wanted.encoder and canonical_name(wanted.encoder), self.encoder),
        ):
            if None not in (given, stored) and given != stored:
                raise InputError(f"{memory} was made with {option} {stored}, and cannot change to {given}")

    @field_validator("capacity")
    @classmethod
    def _capacity(cls, capacity: int) -> int:
        return checked_capacity(capacity)

    @field_validator("archive", mode="wrap")
    @classmethod
    def _archive(cls, given: object, parse: Callable[[object], int]) -> int:
        if isinstance(given, bool) or not 0 <= (archive := parse(given)) <= MAX_ARCHIVE:
            raise InputError(f"the archive's size must be a whole number from 0 to {MAX_ARCHIVE:,}, not {given!r}")
        return archive

    @field_validator("encoder", mode="before")
    @classmethod
    def _encoder(cls, encoder: object) -> object:
        return os.fspath(encoder) if isinstance(encoder, os.PathLike) else encoder

    @field_validator("speech_model", mode="before")
    @classmethod
    def _speech_model(cls, model: object) -> object:
        return canonical_name(os.fspath(model)) if isinstance(model, str | os.PathLike) else model

    @field_validator("fps")
    @classmethod
    def _fps(cls, fps: float) -> float:
        return Sampling(fps).fps

    @field_validator("horizon", mode="before")
    @classmethod
    def _typed_horizon(cls, horizon: object) -> object:
        if isinstance(horizon, str):
            return None if horizon.strip().lower() == "none" else parse_time(horizon)
        return horizon

    @field_validator("horizon")
    @classmethod
    def _horizon(cls, horizon: float | None) -> float | None:
        if horizon is not None and not horizon > 0:
            raise InputError(f"the horizon must be above 0 seconds, not {horizon:g}")
        return None if horizon == math.inf else horizon
