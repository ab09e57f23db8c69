"""The `svmem` command. Each subcommand parses, calls the library and prints."""

import atexit
import gc
import importlib.metadata
import io
import os
import sys
import warnings
from typing import Annotated

import typer
from rich.console import Console

from svmem.cli.ask import ask
from svmem.cli.batch import batch
from svmem.cli.demo import demo
from svmem.cli.evaluate import evaluate
from svmem.cli.fetch import fetch
from svmem.cli.mcp import mcp
from svmem.cli.output import note
from svmem.cli.search import search
from svmem.cli.serve import serve
from svmem.cli.train import train
from svmem.cli.watch import watch
from svmem.common.progress import show_progress
from svmem.errors import NotifyWarning, SpeechWarning, StoreWarning, SvmemError, VideoWarning

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(watch)
app.command()(ask)
app.command()(search)
app.command()(batch)
app.command("eval")(evaluate)
app.command()(train)
app.command()(serve)
app.command()(mcp)
app.command()(fetch)
app.command()(demo)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(importlib.metadata.version("svmem"))
        raise typer.Exit


@app.callback()
def _svmem(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Watch a video of any length, keep a bounded memory of it, and search it or answer questions from it."""


def _skip_the_last_collection() -> None:
    """It only delays the exit. But PyTorch's libraries would list what is left as leaks."""
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    atexit.register(_skip_the_last_collection)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    for kind in (VideoWarning, StoreWarning, SpeechWarning, NotifyWarning):
        warnings.simplefilter("always", kind)
    warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
    show_progress(Console(stderr=True))
    try:
        app(prog_name="svmem")
    except SvmemError as error:
        note(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        note(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
