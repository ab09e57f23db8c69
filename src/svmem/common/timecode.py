"""Times as people read and type them."""

import re
from collections.abc import Sequence
from datetime import datetime

from svmem.errors import InputError

_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_CLOCK = re.compile(r"(?:(\d+):(?=\d\d?:))?(\d+):([0-5]?\d(?:\.\d*)?)")
_UNITS = re.compile(rf"(?:({_NUMBER})d)?(?:({_NUMBER})h)?(?:({_NUMBER})m(?:in)?)?(?:({_NUMBER})s?)?")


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


def format_time(seconds: float, decimals: int = 1) -> str:
    """`01:30` or `1:01:30.5`. It rounds down, so that a label never names a later second."""
    scale = 10**decimals
    whole, fraction = divmod(int(seconds * scale + 1e-6), scale)
    minutes, second = divmod(whole, 60)
    hours, minute = divmod(minutes, 60)
    clock = f"{hours}:{minute:02d}:{second:02d}" if hours else f"{minute:02d}:{second:02d}"
    return clock + f".{fraction:0{decimals}d}".rstrip("0") if fraction else clock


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
