"""`svmem watch`."""

import math
import time
from pathlib import Path
from typing import Annotated

import typer

from svmem import store
from svmem.cli import options
from svmem.cli.output import listed_times, note, say, say_json
from svmem.cli.signals import deferred_interrupts
from svmem.errors import InputError
from svmem.memory import Memory
from svmem.timecode import parse_time

_SECONDS_BETWEEN_SAVES = 20


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Video files, folders of numbered images, or - for a pipe."),
    ],
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="DIR", help="Save the memory here.")] = None,
    capacity: options.Capacity = None,
    fps: options.Fps = None,
    selector: options.SelectorName = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Stop before this time, such as 1:30.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the memory in DIR, if there is one.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the memory in DIR.")] = False,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    as_json: options.AsJson = False,
) -> None:
    """Watch the sources back to back, and keep K frames."""
    end = math.inf if until is None else parse_time(until)
    if end <= 0:
        raise InputError("--until must be later than 0")
    if resume and overwrite:
        raise InputError("choose one of --resume and --overwrite")
    if output is None and (resume or overwrite):
        raise InputError(f"--{'resume' if resume else 'overwrite'} needs a folder; name it with -o DIR")
    if output:
        output = output.expanduser()
        store.check_free(output, None, overwrite or resume)
    saved = output if output and resume and store.is_memory(output) else None
    memory = options.open_memory(saved, capacity, selector, encoder, device)

    saver = _Saver(memory, output, overwrite)
    with deferred_interrupts() as interruption:
        try:
            memory.watch(sources, fps=fps, until=end, resume=resume, stop=interruption, on_frame=saver.save_if_due)
        finally:
            saver.save()
    _print_result(memory, output, as_json)
    if interruption.is_set():
        note("stopped early; go on with --resume" if output else "stopped early")
        raise typer.Exit(interruption.exit_code)


class _Saver:
    def __init__(self, memory: Memory, folder: Path | None, overwrite: bool) -> None:
        self._memory, self._folder, self._overwrite = memory, folder, overwrite
        self._saved_at, self._saved_seen = time.monotonic(), memory.seen

    def save_if_due(self, _: object) -> None:
        if time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        if self._folder and self._memory.seen != self._saved_seen:
            self._memory.save(self._folder, overwrite=self._overwrite)
            self._saved_at, self._saved_seen, self._overwrite = time.monotonic(), self._memory.seen, False


def _print_result(memory: Memory, folder: Path | None, as_json: bool) -> None:
    if as_json:
        frames = [
            {"time": frame.time, "path": str(folder / store.frame_path(frame)) if folder else None}
            for frame in memory.frames
        ]
        say_json({"seen": memory.seen, "frames": frames})
        return
    say(f"Kept {len(memory.frames)} of {memory.seen:,} frames: {listed_times(memory.frames)}")
    if folder and memory.seen:
        say(f"Saved in {folder}; see {folder / store.CONTACT_SHEET}")
