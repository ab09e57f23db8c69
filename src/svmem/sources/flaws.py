"""What was wrong with a source that could be read all the same."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from svmem.errors import VideoWarning

_noted: ContextVar[list[str] | None] = ContextVar("flaws", default=None)


def warn_of(flaw: str) -> None:
    if (noted := _noted.get()) is not None and flaw not in noted:
        noted.append(flaw)
    warnings.warn(flaw, VideoWarning, stacklevel=2)


@contextmanager
def noting_flaws(noted: list[str]) -> Iterator[None]:
    """Python's warnings belong to the process, and a server must know which of its streams each is about."""
    token = _noted.set(noted)
    try:
        yield
    finally:
        _noted.reset(token)
