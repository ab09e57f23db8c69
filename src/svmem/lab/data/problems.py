"""Collecting all that is wrong with a data set, so that one run reports it."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from svmem.errors import InputError, SvmemError, listing


class Problems:
    def __init__(self) -> None:
        self._found: list[tuple[str, str]] = []

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, place: str, problem: str) -> None:
        self._found.append((place, problem))

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except SvmemError as error:
            self.add(place, str(error))

    def raise_any(self) -> None:
        """One of each kind comes first, as a long list is cut short."""
        earlier: Counter[str] = Counter()
        ranked = []
        for place, problem in sorted(self._found, key=lambda found: [*map(int, re.findall(r"\d+", found[0]))]):
            kind = " ".join(word for word in problem.split() if word.isalpha())[:24]
            ranked.append((earlier[kind] > 0, f"{place}: {problem}"))
            earlier[kind] += 1
        if ranked:
            raise InputError(listing([message for _, message in sorted(ranked, key=lambda entry: entry[0])]))
