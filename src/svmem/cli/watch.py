"""`svmem watch`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from svmem.cli import options
from svmem.cli.allocator import return_freed_pictures
from svmem.cli.output import listed_times, note, say, say_json
from svmem.cli.signals import deferred_interrupts
from svmem.common.timecode import parse_time
from svmem.errors import InputError
from svmem.memory import Memory, Settings, store
from svmem.memory.recorder import DEFAULT_SAVE_SECONDS, FILE_SAVE_SECONDS, Recorder
from svmem.models.hardware import resolve_device
from svmem.sources import open_sources
from svmem.sources.source import DEFAULT_TIMEOUT


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Files, image folders, a URL, webcam, or - for a pipe."),
    ],
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="DIR", help="Save the memory here.")] = None,
    capacity: options.Capacity = None,
    fps: options.Fps = None,
    selector: options.SelectorName = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Stop before this time, such as 1:30.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the memory in DIR, if there is one.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the memory in DIR.")] = False,
    realtime: options.Realtime = False,
    live: options.Live = False,
    source_timeout: options.SourceTimeout = DEFAULT_TIMEOUT,
    trust_cert: options.TrustCert = None,
    fade: options.Fade = None,
    horizon: options.Horizon = None,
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
        store.check_free(output, overwrite or resume)
    wanted = Settings.of(capacity=capacity, selector=selector, encoder=encoder, fps=fps, fade=fade, horizon=horizon)
    memory = Memory.open(output if resume else None, wanted, resolve_device(device))
    opened = open_sources(sources, live=live, realtime=realtime, timeout=source_timeout, trust_cert=trust_cert)

    are_files = all(source.length for source in opened) and not realtime
    return_freed_pictures(live=not are_files)
    every = FILE_SAVE_SECONDS if are_files else DEFAULT_SAVE_SECONDS
    with deferred_interrupts() as interruption, Recorder(memory, output, overwrite, every):
        memory.watch(opened, fps=fps, until=end, resume=resume, stop=interruption)
    _print_result(memory, output, as_json)
    if interruption.is_set() and not opened[0].is_live:  # a live source has no other end
        note("stopped early; go on with --resume" if output else "stopped early")
        raise typer.Exit(interruption.exit_code)


def _print_result(memory: Memory, folder: Path | None, as_json: bool) -> None:
    if as_json:
        frames = [
            {
                "time": frame.time,
                "clock": frame.clock,
                "path": str(folder / store.frame_path(frame)) if folder else None,
            }
            for frame in memory.frames
        ]
        say_json({"seen": memory.seen, "dropped": memory.health.dropped, "frames": frames})
        return
    say(f"Kept {len(memory.frames)} of {memory.seen:,} frames: {listed_times(memory.frames)}")
    if memory.health.dropped:
        say(f"Dropped {memory.health.dropped:,} samples to keep up with the live picture")
    if folder and memory.seen:
        say(f"Saved in {folder}; see {folder / store.CONTACT_SHEET}")
