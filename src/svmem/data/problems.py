"""Collecting all that is wrong with a data set, so that one run reports it."""

from collections.abc import Iterator
from contextlib import contextmanager

from svmem.errors import InputError, SvmemError, listing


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
        if self._messages:
            raise InputError(listing(self._messages))
