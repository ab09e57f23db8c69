"""Reading the text files that users write."""

import json
import tomllib
from pathlib import Path
from typing import Any

from svmem.errors import InputError
from svmem.limits import MAX_DATA_FILE_BYTES

_WESTERN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def read_text(path: Path, most_bytes: int = MAX_DATA_FILE_BYTES, any_language: bool = False) -> str:
    """Only prose gives away a code page other than the Western one, so only that may be in `any_language`."""
    import chardet

    if not path.is_file():
        raise InputError(f"{path} does not exist or is not a file")
    if path.stat().st_size > most_bytes:
        raise InputError(f"{path} is over the limit of {most_bytes >> 20} MB")
    data, allowed = path.read_bytes(), None if any_language else _WESTERN
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=most_bytes,
        prefer_superset=True,
        include_encodings=allowed,
        no_match_encoding=None,
    )
    try:
        return data.decode(found["encoding"] or "undefined").removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{path} is not text that can be read; save it as plain text in UTF-8") from None


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
