"""The times that a question names, in English."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import NamedTuple

from svmem.asking.timeline import ALWAYS, Period, Timeline
from svmem.common.timecode import parse_time, time_of_day
from svmem.errors import InputError

_COUNTS = dict(
    zip(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"],
        range(1, 13),
        strict=True,
    )
)
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "forty-five": 45, "fifty": 50, "sixty": 60}
_COUNTS |= {"ninety": 90, "a": 1, "an": 1, "couple of": 3, "a couple of": 3, "few": 5, "a few": 5}
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_HOURS_OF = {"morning": (4, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30), "": (0, 24)}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|days?|weeks?)\b"
_COUNT = rf"(?:\d{{1,6}}(?:\.\d{{1,3}})?|half(?: an?)?|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_HALF_DAY = r"[ap]\.? ?m\b\.?"
_TIME = (
    rf"(?:\d\d?(?:[:.]\d\d(?::\d\d)?)? ?{_HALF_DAY}|\d{{1,4}}(?::\d\d){{1,2}}|\d\d? o'clock|noon|midnight"
    r"|\d{1,4}h\d\d?m(?:\d\d?s)?|\d{1,4}m\d\d?s)(?![\w:])"
)
_DAY = re.compile(
    rf"\b(?:(?:on |last )?(?P<day>{'|'.join(_WEEKDAYS)})|(?P<near>today|yesterday|tonight|last(?= night)"
    rf"|this(?= morning| afternoon| evening)))(?: (?P<part>morning|afternoon|evening|night))?\b(?!'s)"
)
_SHARE_AT_AN_END, _SECONDS_AROUND = 0.2, 2


class Named(NamedTuple):
    period: Period
    rest: str
    """The question without those words."""


class _Instant(NamedTuple):
    value: float
    is_clock: bool


def named_times(question: str, timeline: Timeline) -> Named:
    """What cannot be a time of this stream is left in the question, as it may be one that the video mentions."""
    reader, text = _PhraseReader(timeline), " ".join(question.replace("\u2019", "'").split())
    lowered = "".join(letter if len(letter.lower()) > 1 else letter.lower() for letter in text)
    period, unread = ALWAYS, lowered
    for pattern, read in reader.rules():
        if (match := re.search(pattern, unread)) and (found := read(match)):
            period &= found
            unread = unread[: match.start()] + " " * len(match[0]) + unread[match.end() :]
    rest = "".join(letter for letter, was, left in zip(text, lowered, unread, strict=True) if was == left)
    return Named(period, re.sub(r"^[ ,]+| (?=[?.,!])", "", " ".join(rest.split())))


class _PhraseReader:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._day: Period | None = None
        """As clock times. The times of day that follow lie in it."""

    def rules(self) -> list[tuple[re.Pattern[str] | str, Callable[[re.Match[str]], Period | None]]]:
        amount, of_it = (
            rf"(?:(?P<count>{_COUNT})[ -]?)?(?P<unit>{_UNIT})",
            r"(?:video|recording|lecture|talk|meeting|film)",
        )
        return [
            (_DAY, self._on_a_day),
            (rf"\b(?:between|from) ({_TIME}|\d\d?) ?(?:and|to|until|till|[-\u2013]) ?({_TIME})", self._between),
            (rf"\b(?:after|since|from) ({_TIME})", lambda match: self._bound(match[1], is_start=True)),
            (rf"\b(?:before|until|till|up to) ({_TIME})", lambda match: self._bound(match[1], is_start=False)),
            (rf"(?:\bat |@ ?|\b(?=around|about))(?:the )?(around |about )?({_TIME})(?: mark)?", self._at),
            (rf"\b(?:(?:in|during|over|within|for) )?the (?P<end>last|past|final|first) {amount}", self._at_an_end),
            (rf"\b(?:about |around )?(?={_COUNT}){amount} ago\b", self._ago),
            (rf"\b(?:at (?:the )?)?(?={_COUNT}){amount} (?:in(?=[?.,]|$)|into the {of_it}|mark)", self._so_far_in),
            (r"\bat (?P<unit>minute|second) (?P<count>\d{1,6})\b", self._so_far_in),
            (rf"\bat the (?:very )?(start|beginning|end)(?: of the {of_it}|(?=[?.,]|$))", self._near_an_end),
        ]

    def _on_a_day(self, match: re.Match[str]) -> Period | None:
        if not self._timeline.anchors:
            return None
        present, part = self._timeline.present, "night" if match["near"] == "tonight" else match["part"] or ""
        if match["day"]:
            ago = (present.weekday() - _WEEKDAYS.index(match["day"])) % 7 or 7 * match[0].startswith("last")
        else:
            ago = match["near"] in ("yesterday", "last") or (match["near"] == "tonight" and present.hour < 6)
        midnight = datetime.combine(present, time()) - timedelta(days=ago)
        day = Period(*((midnight + timedelta(hours=hours)).timestamp() for hours in _HOURS_OF[part]))
        if match["day"] and day.until < (self._timeline.clock_at(self._timeline.start) or 0):
            return None
        self._day = day
        return self._on_the_clock(day.since, math.nextafter(day.until, 0))

    def _between(self, match: re.Match[str]) -> Period | None:
        if not (end := self._instant(match[2], or_begun_by=match[1])):
            return None
        if not end.is_clock:
            with suppress(InputError):
                return Period(*sorted((self._elapsed(match[1] + ":00" * match[1].isdecimal()), end.value)))
            return None
        starts = _readings(match[1])
        return self._on_the_clock(_last_before(end.value, starts), end.value) if starts else None

    def _bound(self, text: str, is_start: bool) -> Period | None:
        if not (instant := self._instant(text)):
            return None
        moment = self._timeline.time_at(instant.value) if instant.is_clock else instant.value
        return Period(since=moment) if is_start else Period(until=moment)

    def _at(self, match: re.Match[str]) -> Period | None:
        if not (instant := self._instant(match[2])):
            return None
        if not instant.is_clock:
            slack = _SECONDS_AROUND * (5 if match[1] else 1)
            return Period(instant.value - slack, instant.value + slack)
        # As finely as it was said: to the second, the minute or the hour.
        lasts = {2: 1, 1: 60}.get(len(re.findall(r"[:.]\d", match[2])), 0)
        slack = {1: _SECONDS_AROUND, 60: 30, 0: 600}[lasts] * (4 if match[1] else 1)
        return self._on_the_clock(instant.value - slack, instant.value + lasts + slack)

    def _at_an_end(self, match: re.Match[str]) -> Period:
        return (
            Period(until=self._timeline.start + _seconds(match))
            if match["end"] == "first"
            else Period(since=self._before_now(_seconds(match)))
        )

    def _ago(self, match: re.Match[str]) -> Period:
        slack = max(_SECONDS_AROUND, _seconds(match) / 5, min(_seconds(match), _UNITS[match["unit"][0]]) / 2)
        return Period(self._before_now(_seconds(match) + slack), self._before_now(_seconds(match) - slack))

    def _so_far_in(self, match: re.Match[str]) -> Period | None:
        slack = max(_SECONDS_AROUND, _UNITS[match["unit"][0]] / 4)
        moment = self._timeline.start + _seconds(match)
        return Period(moment - slack, moment + slack)

    def _near_an_end(self, match: re.Match[str]) -> Period:
        start, now = self._timeline.start, self._timeline.now
        share = (now - start) * _SHARE_AT_AN_END
        return Period(since=now - share) if match[1] == "end" else Period(until=start + share)

    def _elapsed(self, text: str) -> float:
        return self._timeline.start + parse_time(text)

    def _instant(self, text: str, or_begun_by: str | None = None) -> _Instant | None:
        """The latest clock time that the memory saw; or else a time from its start; or else the nearest clock time."""
        timeline, readings = self._timeline, _readings(text) if self._timeline.anchors else []
        if self._day and readings:
            clocks = [_last_before(self._day.until - 1, [reading]) for reading in readings]
            return _Instant(next((clock for clock in clocks if self._day.holds(clock)), clocks[0]), True)
        clocks = sorted((clock for reading in readings for clock in timeline.occurrences(reading)), reverse=True)
        starts = _readings(or_begun_by) if or_begun_by else []
        for clock in clocks:
            begins = _last_before(clock, starts) if starts else clock
            if (
                timeline.has_clock(clock)
                or timeline.has_clock(begins)
                or begins <= timeline.present.timestamp() <= clock
            ):
                return _Instant(clock, True)
        with suppress(InputError):
            if not re.search(_HALF_DAY, text) and (self._elapsed(text) <= timeline.now + _SECONDS_AROUND or not clocks):
                return _Instant(self._elapsed(text), False)
        present = timeline.present.timestamp() if clocks else 0
        return _Instant(min(clocks, key=lambda clock: abs(clock - present)), True) if clocks else None

    def _before_now(self, seconds: float) -> float:
        timeline = self._timeline
        return timeline.time_at(timeline.present.timestamp() - seconds) if timeline.anchors else timeline.now - seconds

    def _on_the_clock(self, since: float, until: float) -> Period:
        return Period(self._timeline.time_at(since), self._timeline.time_at(until))


def _readings(text: str) -> list[time]:
    """The times of day that it may mean: `2:30` is also in the afternoon, but `02:30` is not."""
    text = {"noon": "12 pm", "midnight": "12 am"}.get(text, text).removesuffix(" o'clock")
    if (of_day := time_of_day(text + ":00" * text.isdecimal())) is None:
        return []
    is_open = 1 <= of_day.hour <= 12 and not text.startswith("0") and not re.search(_HALF_DAY, text)
    return [of_day, of_day.replace(hour=(of_day.hour + 12) % 24)] if is_open else [of_day]


def _last_before(clock: float, readings: list[time]) -> float:
    day = datetime.fromtimestamp(clock)
    moments = ((datetime.combine(day, one) - timedelta(days=ago)).timestamp() for one in readings for ago in (0, 1))
    return max(moment for moment in moments if moment <= clock)


def _seconds(match: re.Match[str]) -> float:
    count = match["count"] or "1"
    return (0.5 if count.startswith("half") else _COUNTS.get(count) or float(count)) * _UNITS[match["unit"][0]]
