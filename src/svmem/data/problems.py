"""Collecting all that is wrong with a data set, so that one run reports it."""

from collections.abc import Iterator
from contextlib import contextmanager

from svmem.errors import InputError, SvmemError

_MOST_LISTED = 20


class Problems:
    def __init__(self) -> None:
        self._messages: list[str] = []

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except SvmemError as error:
            self._messages.append(f"{place}: {error}")

    def raise_any(self) -> None:
        if not self._messages:
            return
        heading = [f"{len(self._messages)} problems"] if len(self._messages) > 1 else []
        more = ["..."] if len(self._messages) > _MOST_LISTED else []
        raise InputError("\n  ".join(heading + self._messages[:_MOST_LISTED] + more))
