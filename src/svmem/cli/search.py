"""`svmem search`."""

import textwrap
import warnings
from pathlib import Path
from typing import Annotated

import typer

from svmem import asking
from svmem.asking.briefing import excerpt
from svmem.asking.search import check_search
from svmem.cli import options
from svmem.cli.output import path_text, say, say_json
from svmem.common.timecode import format_moment
from svmem.errors import InputError, StoreError, StoreWarning
from svmem.memory import Memory, store
from svmem.memory.memory import DEFAULT_HITS

_EXCERPT_CHARACTERS = 110


def search(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A saved memory, or a folder of them.")],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What is seen, written or said, in quotes.")],
    since: options.Since = None,
    until: options.Until = None,
    limit: Annotated[int, typer.Option("-n", "--limit", metavar="N", help="How many hits.")] = DEFAULT_HITS,
    as_json: options.AsJson = False,
) -> None:
    """Find moments by what they show, what is written in them and what was said."""
    check_search(text, limit)
    folder = folder.expanduser()
    names = _memories_in(folder.parent if folder.name == store.MANIFEST else folder)
    hits = asking.search(list(names), text, limit, since, until)
    if as_json:
        say_json({"hits": [_described(hit, names[hit.memory]) for hit in hits]})
        return
    for hit in hits:
        say("  ".join(filter(None, [names[hit.memory], format_moment(hit.time, hit.clock, 0), _path(hit)])))
        if hit.passage:
            say(f'    said: "{hit.text}"')
        elif hit.text:
            say("    " + textwrap.shorten(excerpt(text, hit.frame, _EXCERPT_CHARACTERS), _EXCERPT_CHARACTERS))
    if not hits:
        say("No frames from that time" if since or until else "No frames")


def _memories_in(folder: Path) -> dict[Memory, str | None]:
    """Each with its place under the folder, which for `batch` is its video's name."""
    if store.is_memory(folder):
        return {Memory.load(folder): None}
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a saved memory; make one with `svmem watch FILE -o DIR`")
    names: dict[Memory, str | None] = {}
    for path in store.memories_under(folder):
        try:
            names[Memory.load(path)] = path.relative_to(folder).as_posix()
        except StoreError as error:
            warnings.warn(f"{error}; searching the others", StoreWarning, stacklevel=1)
    if not names:
        raise StoreError(f"{folder} holds no memory, nor does any folder in it")
    return names


def _path(hit: asking.Hit) -> str | None:
    return path_text(hit.memory.path_of(hit.frame))


def _described(hit: asking.Hit, name: str | None) -> dict[str, object]:
    span = (hit.passage.start, hit.passage.end) if hit.passage else hit.frame.span
    found = {"time": hit.time, "path": _path(hit), "text": hit.text, "score": hit.score}
    return found | {"clock": hit.clock, "span": span, "spoken": bool(hit.passage), "memory": name}
