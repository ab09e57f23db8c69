"""The moments that the names of images and folders may stand for."""

import re
from collections.abc import Sequence
from datetime import datetime

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
YEAR_FIRST, DAY_FIRST, MONTH_FIRST = "year first", "day first", "month first"

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SHORT_YEAR = r"(?P<year>\d\d)"
_MONTH, _DAY = r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_WORD = rf"(?<![a-z])(?P<month>{'|'.join(MONTHS)})[a-z]*"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th)?"
_GAP, _ANY_GAP = r"[-_. ]", r"[-_., ]*"
_TWO = r"(?P<{}>\d\d)".format

# For each order of the fields, its spellings from the surest to the least sure.
_SPELLINGS = {
    YEAR_FIRST: [
        f"{_YEAR}{_ANY_GAP}{_WORD}{_ANY_GAP}{_ORDINAL}",
        f"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
        f"{_YEAR}{_TWO('month')}{_TWO('day')}",
    ],
    DAY_FIRST: [
        f"{_ORDINAL}{_ANY_GAP}{_WORD}{_ANY_GAP}{_YEAR}",
        f"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
        f"{_TWO('day')}{_TWO('month')}{_YEAR}",
        f"{_DAY}{_GAP}?{_WORD}{_GAP}?{_SHORT_YEAR}",
    ],
    MONTH_FIRST: [
        f"{_WORD}{_ANY_GAP}{_ORDINAL}[-_., ]+{_YEAR}",
        f"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
        f"{_TWO('month')}{_TWO('day')}{_YEAR}",
    ],
}
_SHORT_SPELLINGS = {
    YEAR_FIRST: f"{_SHORT_YEAR}{_GAP}{_TWO('month')}{_GAP}{_TWO('day')}",
    DAY_FIRST: f"{_DAY}{_GAP}{_MONTH}{_GAP}{_SHORT_YEAR}",
    MONTH_FIRST: f"{_MONTH}{_GAP}{_DAY}{_GAP}{_SHORT_YEAR}",
}
# Four digits may be a counter, so a time needs its seconds or its separators.
_TIME = re.compile(
    r"(?<!\d)(?:(\d\d?)[-_.:h](\d\d)(?:[-_.:m](\d\d))?|(\d\d)(\d\d)(\d\d)(?:\d{3})?|(\d\d?)(?=[\s_-]?[ap]\.?m))(?!\d)"
    r"(?:[\s_-]?([ap])\.?m(?![a-z]))?"
)
_NAMES_TRIED_FIRST = 20

Moments = list[datetime | None]


def read_dates(names: Sequence[str]) -> dict[str, Moments]:
    """What the names, in lower case, say in each order of the fields that fits most of them, and as many as any."""
    found = [(order, _read_all(spelling, names)) for order, listed in _SPELLINGS.items() for spelling in listed]
    found = [(order, moments) for order, moments in found if _count(moments) > len(names) / 2]
    if not found:
        found = [(order, _read_all(spelling, names)) for order, spelling in _SHORT_SPELLINGS.items()]
        found = [(order, read) for order, read in found if _count(read) == len(names) and not _are_times(names, read)]
    most = max((_count(moments) for _, moments in found), default=0)
    return {order: moments for order, moments in reversed(found) if _count(moments) == most}


def time_of_day(text: str) -> tuple[int, int, int] | None:
    if not (found := _TIME.search(text)):
        return None
    hour, minute, second = (int(found[field] or found[field + 3] or 0) for field in (1, 2, 3))
    hour = int(found[7] or hour) % 12 + 12 * (found[8] == "p") if found[8] else hour
    return (hour, minute, second) if hour < 24 and minute < 60 and second < 60 else None


def _read_all(spelling: str, names: Sequence[str]) -> Moments:
    pattern = re.compile(rf"(?<!\d){spelling}(?=\d{{6}}(?:\d{{3}})?(?!\d)|(?!\d))")
    fits_some = any(_read(pattern, name) for name in names[:: max(1, len(names) // _NAMES_TRIED_FIRST)])
    return [_read(pattern, name) for name in names] if fits_some else []


def _read(pattern: re.Pattern[str], name: str) -> datetime | None:
    if not (found := pattern.search(name)):
        return None
    year, month = int(found["year"]), found["month"]
    if year < 100 and (year := year + 2000) > datetime.now().year + 1:
        return None
    time = time_of_day(name[found.end() :]) or time_of_day(name[: found.start()]) or (0, 0, 0)
    try:
        return datetime(year, int(month) if month.isdigit() else MONTHS.index(month) + 1, int(found["day"]), *time)
    except ValueError:
        return None


def _count(moments: Moments) -> int:
    return len(moments) - moments.count(None)


def _are_times(names: Sequence[str], moments: Moments) -> bool:
    """With no other time beside it, 08-05-03 is a time of day, unless its last field stays put as a year does."""
    years = [moment.year for moment in moments if moment and moment.time() == datetime.min.time()]
    if len(years) < len(names) or not all(map(time_of_day, names)):
        return False
    return max(years) - min(years) > 1 or min(years) < 2010
