"""The values of a row, as programs write them and as people type them."""

import json
import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from pydantic import TypeAdapter, ValidationError

from svmem.common.timecode import parse_time
from svmem.errors import InputError
from svmem.lab.data.question import Evidence


def as_text(value: Any) -> str:
    if isinstance(value, list | dict) or value is None:
        raise InputError(f"expected text, not {json.dumps(value, default=str)[:60]}")
    return unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").strip()


def as_seconds(value: Any) -> float:
    if isinstance(value, str):
        # A decimal comma, unless it might be a thousands separator.
        text = re.sub(r",(?=\d\d?$)", ".", unicodedata.normalize("NFKC", value))
        return float(text) if re.fullmatch(r"\d(\.\d+)?[eE][+-]?\d\d?", text) else parse_time(text)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError(f"{value!r} is not a time in seconds")
    return float(value)


def as_truth(value: Any) -> bool:
    try:
        return TypeAdapter(bool).validate_python(as_text(value))
    except ValidationError:
        raise InputError(f"expected true or false, not {value!r}") from None


def as_list(value: Any) -> list[Any]:
    """A list, a JSON list in a cell, or `a | b | c`."""
    if isinstance(value, str) and value.startswith("["):
        try:
            value = json.loads(value)
        except ValueError:
            raise InputError(f"{value[:60]!r} is not a JSON list; use double quotes, or write a | b | c") from None
    elif isinstance(value, str):
        value = [item.strip() for item in re.split(r"\|" if "|" in value else "\n", value)]
    if not isinstance(value, list):
        raise InputError(f"expected a list, not {value!r}")
    return value


def as_options(values: Sequence[Any]) -> tuple[str, ...]:
    """Without their letters, if all of them carry one."""
    options = [as_text(value) for value in values]
    if "" in options:
        raise InputError("an option is empty")
    lettered = zip(ascii_uppercase, options, strict=False)
    marks = [re.match(rf"\(?{letter}[.):]\s*(?=\S)", option) for letter, option in lettered]
    if len(marks) == len(options) and all(marks):
        return tuple(mark.string[mark.end() :] for mark in marks if mark)
    return tuple(options)


def option_by_letter(answer: str, options: Sequence[str]) -> int:
    return _option_by_label(answer, answer.strip("().").upper(), list(ascii_uppercase[: len(options)]))


def option_by_number(answer: Any, options: Sequence[str]) -> int:
    return _option_by_label(answer, str(answer), [str(number) for number in range(len(options))])


def _option_by_label(answer: Any, label: str, labels: list[str]) -> int:
    if label not in labels:
        raise InputError(f"the answer {answer!r} is none of the {len(labels)} options")
    return labels.index(label)


def option_by_text(answer: str, options: Sequence[str]) -> int:
    """The option's own words come first, then its letter."""
    for plain in (str, _loosely):
        matches = [number for number, option in enumerate(options) if plain(option) == plain(answer)]
        if len(matches) > 1:
            raise InputError(f"the answer {answer!r} matches more than one option")
        if matches:
            return matches[0]
    for number, (letter, option) in enumerate(zip(ascii_uppercase, options, strict=False)):
        if answer in (f"{letter}. {option}", f"{letter}) {option}"):
            return number
    return option_by_letter(answer, options)


def as_evidence(value: Any) -> Evidence:
    """`[[[12, 15], [20, 22]], [[40, 41]]]`, or the same as `12-15 | 20-22 & 40-41`."""
    groups = value
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError):
            groups = json.loads(value)
    elif isinstance(value, str):
        groups = [[re.split("[-\u2013]", span) for span in group.split("|")] for group in value.split("&")]
    try:
        if not all(group and all(isinstance(span, list) and len(span) in (1, 2) for span in group) for group in groups):
            raise TypeError
        evidence = tuple(
            tuple((int(as_seconds(span[0])), int(as_seconds(span[-1]))) for span in group) for group in groups
        )
    except TypeError, InputError:
        raise InputError(
            f"the evidence {value!r} is not groups of spans, such as [[[12, 15]], [[40, 41]]] or 12-15 & 40-41"
        ) from None
    if any(first > last for group in evidence for first, last in group):
        raise InputError(f"the evidence {value!r} has a span that ends before it begins")
    return evidence


def _loosely(text: str) -> object:
    """A spreadsheet turns 3.50 into 3.5 and true into TRUE."""
    with suppress(ValueError):
        return float(text)
    return " ".join(text.casefold().split())
