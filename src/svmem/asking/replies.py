"""Checking what a model wrote: whether it found nothing, and whether a time that it names is real."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from svmem.common.timecode import format_time
from svmem.frame import Frame
from svmem.sound import Passage

NOT_FOUND = "Not found"

_FRAMES = r"(?:frames?|images?|pictures?|video|footage)"
_DECLINING = re.compile(
    rf"^\W*{NOT_FOUND}\b(?! error)|^[^.]*\b(?:I (?:can ?not|can't|do not|don't) (?:see|tell|find|determine)"
    rf"|none of the (?:\w+ )?{_FRAMES} shows?|{_FRAMES} (?:\w+ )?do(?:es)?(?: not|n't) (?:show|contain|provide)"
    rf"|not (?:shown|visible) in (?:any of )?(?:the|these) (?:\w+ )?{_FRAMES})",
    re.IGNORECASE,
)
_BUT_IT_WAS_SAID = re.compile(
    r"(?i)\b(?:but|however)\b(?![^.]*(?:\bno|n.t\b))[^.]*\b(?:sa(?:ys|id)|mention|audio|state)"
)
_FIGURE = re.compile(r"\d{1,9}(?::\d{1,9})*")

Figure = tuple[int, ...]


def declines(reply: str, has_speech: bool = False) -> bool:
    """With speech, a reply may well be "The frames do not show it, but she says ..."."""
    if has_speech and not reply.lstrip("*").startswith(NOT_FOUND) and _BUT_IT_WAS_SAID.search(reply):
        return False
    return bool(_DECLINING.search(reply.replace("\u2019", "'")))


def figures_in(texts: Iterable[str]) -> set[Figure]:
    """Numbers, and times as their parts. `0:01:50` is `1:50`."""
    return {_trimmed(tuple(map(int, found.split(":")))) for text in texts for found in _FIGURE.findall(text)}


def figures_of_times(frames: Sequence[Frame], passages: Sequence[Passage]) -> set[Figure]:
    """Every way to write their times."""
    times = [*((one.time, one.clock) for one in frames), *((one.start, one.clock) for one in passages)]
    forms = "%H:%M:%S %H:%M %I:%M:%S %I:%M %d"
    clocks = [datetime.fromtimestamp(clock).strftime(forms) for _, clock in times if clock is not None]
    return figures_in([*clocks, *(f"{format_time(time, 0)} {int(time)}" for time, _ in times)])


def _trimmed(parts: Figure) -> Figure:
    return parts[1:] if len(parts) > 2 and not parts[0] else parts
