"""Times as people read and type them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta

from svmem.errors import InputError
from svmem.limits import MAX_SECONDS

UNIX_TIMES = 1e9
"""No stream lasts 31 years, so a time from here on is a clock's."""

_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_CLOCK = re.compile(r"(?:(\d+):(?=\d\d?:))?(\d+):([0-5]?\d(?:\.\d*)?)")
_UNITS = re.compile(rf"(?:({_NUMBER})d)?(?:({_NUMBER})h)?(?:({_NUMBER})m(?:in)?)?(?:({_NUMBER})s?)?")
_TIME_OF_DAY = re.compile(r"(\d\d?)(?:[:.]([0-5]\d)(?::([0-5]\d))?)? ?(?:([ap])\.? ?m\.?)?", re.IGNORECASE)


def parse_time(text: str) -> float:
    """Seconds for `90`, `1:30`, `0:01:30.5` or `1m30s`."""
    compact = text.replace(" ", "").lower()
    if (match := _CLOCK.fullmatch(compact)) and not (match[1] and int(match[2]) >= 60):
        scales: tuple[int, ...] = (3600, 60, 1)
    elif compact and (match := _UNITS.fullmatch(compact)):
        scales = (86400, 3600, 60, 1)
    else:
        raise InputError(f"{text!r} is not a time; write it as 90, 1:30, 0:01:30 or 1m30s")
    return sum(float(part or 0) * scale for part, scale in zip(match.groups(), scales, strict=True))


def time_of_day(text: str) -> time | None:
    """For `14:05`, `14:05:30`, `2 pm` or `2.05 p.m.`."""
    if not (match := _TIME_OF_DAY.fullmatch(text.strip())) or not (":" in text or match[4]):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4] and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (match[4].lower() == "p")
    return time(hour, minute, second) if hour < 24 else None


def parse_clock(given: str | float | datetime) -> float:
    """Unix time for itself, for `2026-03-01 14:05`, or for the last time that it was `14:05`. The zone is ours."""
    with suppress(ValueError, OverflowError, OSError, TypeError):
        moment = _dated(given.strip()) if isinstance(given, str) else given
        clock = moment.timestamp() if isinstance(moment, datetime) else float(moment)
        if 0 <= clock < MAX_SECONDS:
            return clock
    raise InputError(f"{given!r} is not a clock time; write it as 2026-03-01 14:05, or 14:05")


def _dated(text: str) -> datetime:
    if (of_day := time_of_day(text)) is not None:
        today = datetime.combine(datetime.now(), of_day)
        return today - timedelta(days=today > datetime.now())
    day, _, rest = text.partition(" ")
    if (of_day := time_of_day(rest)) is not None:
        return datetime.combine(datetime.fromisoformat(day), of_day)
    return datetime.fromisoformat(text)


def format_time(seconds: float, decimals: int = 1) -> str:
    """`01:30` or `1:01:30.5`. It rounds down, so that a label never names a later second."""
    scale = 10**decimals
    whole, fraction = divmod(int(seconds * scale + 1e-6), scale)
    minutes, second = divmod(whole, 60)
    hours, minute = divmod(minutes, 60)
    clock = f"{hours}:{minute:02d}:{second:02d}" if hours else f"{minute:02d}:{second:02d}"
    if UNIX_TIMES <= seconds < MAX_SECONDS:
        clock = datetime.fromtimestamp(whole).strftime("%H:%M:%S")
    return clock + f".{fraction:0{decimals}d}".rstrip("0") if fraction else clock


def format_duration(seconds: float) -> str:
    """Roughly, as `40 s`, `12 min`, `3 h` or `5 days`."""
    units = ((86400, "days"), (3600, "h"), (60, "min"))
    length, unit = next((unit for unit in units if seconds >= 2 * unit[0]), (1, "s"))
    return f"{seconds / length:.0f} {unit}"


def format_clock(clock: float) -> str:
    """In this machine's time zone, which is the one that its user asks in."""
    return datetime.fromtimestamp(clock).strftime("%H:%M:%S on %a %d %b")


def time_labels(times: Sequence[float]) -> list[str]:
    """In whole seconds, or as finely as it takes to tell the frames apart."""
    for decimals in range(4):
        labels = [format_time(time, decimals) for time in times]
        if len(set(labels)) == len(labels):
            break
    return labels


def format_moment(time: float, clock: float | None, decimals: int = 1) -> str:
    """A frame as people know it: by its clock time if it has one."""
    return format_time(time, decimals) if clock is None else datetime.fromtimestamp(clock).strftime("%a %d %b %H:%M:%S")
