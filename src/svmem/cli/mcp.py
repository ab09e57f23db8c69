"""`svmem mcp`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from svmem.errors import needs_extra


def mcp(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A saved memory, or a folder of them.")],
    videos: Annotated[
        list[Path] | None,
        typer.Option("--videos", metavar="FOLDER", help="Let the assistant have videos under this watched, into DIR."),
    ] = None,
) -> None:
    """Let an assistant search and see the memories, over the Model Context Protocol on standard input and output."""
    with needs_extra("mcp"):
        from svmem.mcp.tools import create_server
        from svmem.service.library import Library

    with closing(Library(folder.expanduser(), [one.expanduser() for one in videos or ()])) as library:
        create_server(library).run()
