"""Reading the text files that users write."""

import tomllib
from pathlib import Path
from typing import Any

import charset_normalizer

from svmem.errors import InputError
from svmem.limits import MAX_DATA_FILE_BYTES


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} does not exist or is not a file")
    if path.stat().st_size > MAX_DATA_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_DATA_FILE_BYTES >> 20} MB")
    text = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError(f"{path} is not text that can be read; save it as plain text in UTF-8")
    return str(text).removeprefix("\ufeff")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
