"""Progress on standard error. The library is silent unless a caller turns it on."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

Update = Callable[[str], None]

_FIRST_LINE_SECONDS, _LONGEST_SILENCE_SECONDS = 10, 600
_console: ContextVar[Console | None] = ContextVar("console", default=None)


def show_progress(console: Console | None) -> None:
    _console.set(console)


@contextmanager
def activity(name: str) -> Iterator[Update]:
    """Announce long work. Yields a function that says how far it has got."""
    console = _console.get()
    if console is None:
        yield lambda detail: None
    elif console.is_terminal:
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(name, total=None)
            yield lambda detail: bar.update(task, description=f"{name}: {detail}")
    else:
        with _occasional_lines(console, name) as update:
            yield update


@contextmanager
def _occasional_lines(console: Console, name: str) -> Iterator[Update]:
    """For a log file, where nothing can be redrawn. Short work leaves no line."""
    line = name
    done = threading.Event()

    def update(detail: str) -> None:
        nonlocal line
        line = f"{name}: {detail}"

    def report() -> None:
        began = time.monotonic()
        while not done.wait(min(_FIRST_LINE_SECONDS + (time.monotonic() - began) / 10, _LONGEST_SILENCE_SECONDS)):
            console.out(line, highlight=False)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield update
    finally:
        done.set()
