"""Rows from JSON Lines, JSON, CSV or Parquet, each with its place in the file."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmem.common.text_files import read_text
from svmem.errors import InputError
from svmem.lab.data.problems import Problems

_DELIMITERS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 20


@dataclass(frozen=True)
class Row:
    place: str
    """Such as `questions.csv line 3`."""
    fields: dict[str, Any]
    """By name in lower case, with `_` between words. Empty fields are left out."""

    @classmethod
    def of(cls, place: str, record: object) -> Row:
        if not isinstance(record, dict):
            raise InputError(f"{place}: expected an object with named fields, not {type(record).__name__}")
        fields = {field_name(key): value.strip() if isinstance(value, str) else value for key, value in record.items()}
        return cls(place, {key: value for key, value in fields.items() if value not in (None, "", [])})

    @property
    def number(self) -> str:
        """The last part of its place, which no other row of the file has."""
        return self.place.rpartition(" ")[2]

    def __getitem__(self, name: str) -> Any:
        if name not in self.fields:
            raise InputError(f"{name!r} is missing or empty")
        return self.fields[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.fields.get(name, default)


def field_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def read_rows(path: Path, headings: Collection[str], problems: Problems) -> list[Row]:
    """`headings` tell a CSV file's header from any title above it. A row that cannot be read goes to `problems`."""
    if path.suffix.lower() == ".parquet":
        rows = _parquet_rows(path)
    else:
        text = io.StringIO(read_text(path), newline=None).read()
        is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or text.lstrip()[:1] in ("[", "{")
        rows = _json_rows(path, text, problems) if is_json else _csv_rows(path, text, headings, problems)
    if not (found := [row for row in rows if row.fields]):
        problems.raise_any()
        raise InputError(f"{path} has no rows")
    return found


def _json_rows(path: Path, text: str, problems: Problems) -> Iterator[Row]:
    """One object after another, whether or not a list encloses them."""
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\ufeff\x1a]*")
    opening = re.match(r"\s*\[", text)
    position, counted, line, items = opening.end() if opening else 0, 0, 1, 0
    while (gap := between.match(text, position)) and (position := gap.end()) < len(text):
        if opening and text[position] == "]" and between.fullmatch(text, position + 1):
            return
        line, counted = line + text.count("\n", counted, position), position
        try:
            record, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            problems.add(f"{path} line {line}", f"not valid JSON ({error.msg}, at line {error.lineno})")
            # JSON Lines can go on at the next line, but in a list nothing says where the next row begins.
            if opening or (position := text.find("\n{", position)) < 0:
                return
            continue
        items += 1  # a whole list may be on one line
        place = f"{path} line {line}" + (f", item {items}" if opening else "")
        if isinstance(record, dict):
            yield Row.of(place, record)
        else:
            problems.add(place, f"expected an object with named fields, not {type(record).__name__}")
    if opening:
        raise InputError(f"{path} ends before its list is closed")


def _csv_rows(path: Path, text: str, headings: Collection[str], problems: Problems) -> Iterator[Row]:
    lines = text.rstrip("\x1a").split("\n")
    skipped, delimiter, header = _find_header(path, lines, headings)
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise InputError(f"{path} line {skipped + 1}: the column {repeated.pop()!r} appears twice")
    body = (line + "\n" for line in lines[skipped + 1 :])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"{path} line {skipped + 2}"
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                problems.add(place, f"more cells than columns; put quotes around text that holds {delimiter!r}")
            elif [field_name(cell) for cell in cells] != header:
                yield Row.of(place, {name: cell for name, cell in zip(header, cells, strict=False) if name})
            place = f"{path} line {skipped + 2 + reader.line_num}"
    except csv.Error as error:
        problems.add(place, f"not valid CSV ({error}); check its quotes")


def _find_header(path: Path, lines: list[str], headings: Collection[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_MOST_ROWS_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            if set(headings) <= set(header := [field_name(cell) for cell in cells]):
                return number, delimiter, header
    raise InputError(f"{path} is not JSON, and has no header row with the columns {', '.join(headings)}")


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        records = pyarrow.parquet.read_table(path).to_pylist()
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error})") from None
    return (Row.of(f"{path} row {number}", record) for number, record in enumerate(records, 1))
