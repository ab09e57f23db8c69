"""Which streams to hold, from the command line or a TOML file."""

import itertools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from svmem.common.text_files import read_toml
from svmem.errors import InputError, first_problem
from svmem.memory import Settings
from svmem.service.notifying.rules import Rules
from svmem.sources.address import Address, parse_address
from svmem.sources.logins import with_login, with_shared_login
from svmem.sources.source import DEFAULT_TIMEOUT, checked_timeout

# A name is also a folder's, so it has no dots or slashes.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


class StreamConfig(Settings, frozen=True, extra="forbid", hide_input_in_errors=True):
    """A memory's settings, and where its frames come from."""

    source: Annotated[str | None, Field(repr=False)] = None
    """None for a stream whose frames are pushed."""
    password_env: str | None = None
    trust_cert: Path | None = None
    subtitles: bool | Path = True
    realtime: bool = False
    live: bool = False
    keyframes: bool = False
    source_timeout: float = DEFAULT_TIMEOUT
    notify: Rules = Field(default_factory=list)

    @field_validator("source_timeout")
    @classmethod
    def _timeout(cls, timeout: float) -> float:
        return checked_timeout(timeout)


class _File(BaseModel, extra="forbid"):
    streams: dict[str, dict[str, Any]]


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def check_name(name: str) -> None:
    if not is_name(name):
        raise InputError("a stream's name is 1 to 64 letters, digits, - and _, and begins with a letter or digit")


def free_name(title: str, is_taken: Callable[[str], bool]) -> str:
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", title).strip("-_")[:56] or "stream"
    return next(name for number in itertools.count(1) if not is_taken(name := stem + f"-{number}" * (number > 1)))


def configured_streams(sources: Sequence[str], file: Path | None, defaults: StreamConfig) -> dict[str, StreamConfig]:
    """A source on the command line is `NAME=SOURCE`, or is named after its file or its host."""
    streams = _from_file(file, defaults) if file else {}
    for given in sources:
        name, _, source = given.partition("=")
        if not (source and is_name(name)) or os.path.lexists(given):
            name, source = free_name(_title_of(given), streams.__contains__), given
        if name in streams:
            raise InputError(f"two streams are named {name}")
        streams[name] = defaults.model_copy(update={"source": source})
    return streams


def addresses_of(streams: Mapping[str, StreamConfig]) -> dict[str, Address]:
    """Of the streams that have a source, each with its login."""
    addresses = {name: parse_address(config.source) for name, config in streams.items() if config.source is not None}
    own = {name: with_login(at, variable) for name, at in addresses.items() if (variable := streams[name].password_env)}
    others = {name: address for name, address in addresses.items() if name not in own}
    return own | dict(zip(others, with_shared_login(list(others.values())), strict=True))


def _from_file(file: Path, defaults: StreamConfig) -> dict[str, StreamConfig]:
    streams, place = {}, ""
    try:
        for name, table in _File.model_validate(read_toml(file)).streams.items():
            check_name(name)
            place = f"streams.{name}."
            streams[name] = StreamConfig.model_validate(defaults.model_dump(exclude_unset=True) | table)
    except ValidationError as error:
        raise InputError(f"{file}: {place}{first_problem(error)}") from None
    return streams


def _title_of(source: str) -> str:
    address = parse_address(source)
    return Path(address.name).stem if address.path else address.name.rpartition("//")[2]
