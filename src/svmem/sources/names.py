"""The order in which the images or folders of one folder were made, from their names."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

from svmem.errors import VideoError
from svmem.sources import dates
from svmem.sources.flaws import warn_of

_DECIMAL = re.compile(r"(.*?)(?<![0-9])([0-9]+)\.([0-9]+)")
_HALF_DAY = re.compile(r"\d[\s_-]?[ap]\.?m(?![a-z])")
_MONTH_NAME = re.compile(r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
                         r"|oct(ober)?|nov(ember)?|dec(ember)?")  # fmt: skip
_DAY_AND_MONTH = re.compile(rf"(?:\d\d?[-_. ]?)?(?:{_MONTH_NAME.pattern})(?:[-_. ]?\d\d?)?")
# Read the wrong way round, days become months or years, and a run of them spreads this much wider or more.
_WIDER_WHEN_MISREAD = 10

Key = Callable[[str], list[str | Decimal]]


def has_a_place(name: str) -> bool:
    """Whether the name says where it belongs among others."""
    return bool(re.search("[0-9]", name) or _MONTH_NAME.fullmatch(name.casefold()))


def in_order(folder: Path, names: dict[Path, str]) -> list[Path]:
    """By their dates and times if they have any, and then by their numbers: 2 before 10."""
    names = {path: name.casefold() for path, name in names.items()}
    numbers = _number_key(list(names.values()))
    paths = sorted(names, key=lambda path: (numbers(names[path]), path.name))
    return [paths[index] for index in _by_moment(folder, [names[path] for path in paths])]


def _number_key(names: Sequence[str]) -> Key:
    number = re.compile(r"([0-9]+(?:\.[0-9]+$)?)" if _end_in_decimals(names) else r"([0-9]+)")
    return lambda name: [Decimal(piece) if index % 2 else piece for index, piece in enumerate(number.split(name))]


def _end_in_decimals(names: Sequence[str]) -> bool:
    """1.25 comes before 1.5, but cam2.9 before cam2.10. The two readings differ only where the widths do."""
    endings = [found for name in names if (found := _DECIMAL.fullmatch(name))]
    if any(len(found[3]) > 1 and found[3].endswith("0") for found in endings):  # no decimal is written so
        return False
    if any(len(found[3]) > 1 and found[3].startswith("0") for found in endings):  # nor any counter
        return True
    stems = {(found[1], found[2]) for found in endings}
    return len(stems) > 1 or not any(prefix and int(whole) for prefix, whole in stems)


def _by_moment(folder: Path, names: Sequence[str]) -> list[int]:
    """The indices of the names, which are in the order of their numbers."""
    if len(names) < 2:
        return list(range(len(names)))
    moments = dates.read_dates(names)
    if not moments:
        if all(_DAY_AND_MONTH.fullmatch(name) for name in names):
            return sorted(range(len(names)), key=lambda index: _day_of_year(names[index]))
        if all(_HALF_DAY.search(name) for name in names):
            return sorted(range(len(names)), key=lambda index: dates.time_of_day(names[index]) or (0, 0, 0))
        return list(range(len(names)))

    orders = {way: sorted(range(len(names)), key=lambda n: read[n] or datetime.max) for way, read in moments.items()}
    likeliest = min(moments, key=lambda way: _span(moments[way]))
    if rivals := [way for way in orders if orders[way] != orders[likeliest]]:
        rival = min(rivals, key=lambda way: _span(moments[way]))
        doubt = f"the dates in {folder}, such as {names[0]}, may be {likeliest} or {rival}"
        if _span(moments[rival]) < _WIDER_WHEN_MISREAD * _span(moments[likeliest]):
            raise VideoError(f"{doubt}, which changes their order; name them as in 2024-06-25")
        warn_of(f"{doubt}; took them as {likeliest}, which keeps them close together")
    return orders[likeliest]


def _span(moments: Sequence[datetime | None]) -> timedelta:
    known = [moment for moment in moments if moment]
    return max(known) - min(known)


def _day_of_year(name: str) -> tuple[int, int]:
    month = next(number for number, month in enumerate(dates.MONTHS) if month in name)
    return month, int(re.sub(r"\D", "", name) or 0)
