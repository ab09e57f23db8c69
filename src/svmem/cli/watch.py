"""`svmem watch`."""

import math
import os
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from svmem.cli import options
from svmem.cli.allocator import return_freed_pictures
from svmem.cli.output import listed_times, note, passage_rows, say, say_json
from svmem.cli.signals import deferred_interrupts
from svmem.common.timecode import parse_clock, parse_time
from svmem.common.unicode import counted
from svmem.errors import InputError, ModelError, StoreWarning
from svmem.frame import Frame
from svmem.memory import Indexer, Memory, Settings, store
from svmem.memory.recorder import DEFAULT_SAVE_SECONDS, FILE_SAVE_SECONDS, Recorder
from svmem.models.hardware import resolve_device
from svmem.models.vlm import load_model
from svmem.sources import open_sources
from svmem.sources.source import DEFAULT_TIMEOUT


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Files, image folders, a URL, webcam, or - for a pipe."),
    ],
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="DIR", help="Save the memory here.")] = None,
    capacity: options.Capacity = None,
    archive: options.ArchiveSize = None,
    fps: options.Fps = None,
    keyframes: options.Keyframes = False,
    selector: options.SelectorName = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Stop before this time, such as 1:30.")] = None,
    start: options.Start = None,
    subtitles: options.SubtitleFile = None,
    no_subtitles: options.NoSubtitles = False,
    speech: options.Speech = None,
    speech_model: options.SpeechModel = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the memory in DIR, if there is one.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the memory in DIR.")] = False,
    realtime: options.Realtime = False,
    live: options.Live = False,
    source_timeout: options.SourceTimeout = DEFAULT_TIMEOUT,
    trust_cert: options.TrustCert = None,
    fade: options.Fade = None,
    horizon: options.Horizon = None,
    notify: options.Notify = None,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    as_json: options.AsJson = False,
) -> None:
    """Watch the sources back to back, and keep K frames, an archive and what was said."""
    end = math.inf if until is None else parse_time(until)
    if end <= 0:
        raise InputError("--until must be later than 0")
    clock = None if start is None else parse_clock(start)
    cues = options.chosen_subtitles(subtitles, no_subtitles)
    if resume and overwrite:
        raise InputError("choose one of --resume and --overwrite")
    if output is None and (resume or overwrite):
        raise InputError(f"--{'resume' if resume else 'overwrite'} needs a folder; name it with -o DIR")
    if output:
        output = output.expanduser()
        store.check_free(output, overwrite or resume)
    wanted = Settings.of(
        capacity=capacity, archive=archive, selector=selector, encoder=encoder, fps=fps, fade=fade, horizon=horizon
    )
    memory = Memory.open(output if resume else None, wanted, resolve_device(device))
    notifier = _notifier(output.resolve().name if output else "svmem", memory, notify)
    opened = open_sources(
        sources, live=live, realtime=realtime, keyframes=keyframes, timeout=source_timeout, trust_cert=trust_cert
    )

    are_files = all(source.length for source in opened) and not realtime
    return_freed_pictures(live=not are_files)
    every = FILE_SAVE_SECONDS if are_files else DEFAULT_SAVE_SECONDS
    with deferred_interrupts() as interruption, notifier, Recorder(memory, output, overwrite, every):
        with Indexer(lambda: [memory.contents] if output and opened[0].is_live else []) as indexer:
            memory.watch(
                opened,
                fps=fps,
                until=end,
                resume=resume,
                start=clock,
                subtitles=cues,
                speech=speech,
                speech_model=speech_model,
                stop=interruption,
            )
        if output:
            _make_searchable(memory, interruption)
    _print_result(memory, output, as_json)
    if indexer.is_busy:  # all is saved, and a model's native threads would crash an ordinary exit
        os._exit(0)
    if interruption.is_set() and not opened[0].is_live:  # a live source has no other end
        note("stopped early; go on with --resume" if output else "stopped early")
        raise typer.Exit(interruption.exit_code)


def _notifier(name: str, memory: Memory, addresses: list[str] | None) -> AbstractContextManager[object]:
    if not addresses:
        return nullcontext()
    from svmem.service.config import StreamConfig
    from svmem.service.notifying.notifier import Notifier

    return Notifier(name, memory.contents, StreamConfig.of(notify=addresses).notify, load_model)


def _make_searchable(memory: Memory, stop: threading.Event) -> None:
    try:
        memory.index(stop)
    except ModelError as error:
        warnings.warn(f"{error}; the memory is saved, and --resume indexes it later", StoreWarning, stacklevel=1)


def _print_result(memory: Memory, folder: Path | None, as_json: bool) -> None:
    if as_json:
        frames = [_described(frame, folder) for frame in memory.frames]
        archive = [_described(moment, folder) | {"span": moment.span} for moment in memory.archive]
        counts = {"seen": memory.seen, "dropped": memory.health.dropped, "speech_skipped": memory.health.speech_skipped}
        events = [
            _described(event.frame, folder) | {"start": event.start, "end": event.end, "clock": event.clock}
            for event in memory.events
        ]
        said = passage_rows(memory.transcript)
        say_json(counts | {"frames": frames, "archive": archive, "transcript": said, "events": events})
        return
    say(f"Kept {len(memory.frames)} of {memory.seen:,} frames: {listed_times(memory.frames)}")
    if memory.settings.archive:
        say(f"Archived {counted(len(memory.archive), 'distinct moment')}")
    if memory.events and memory.contents.log.is_of_a_steady_view:
        say(f"Logged {counted(len(memory.events), 'event')}")
    if memory.transcript:
        say(f"Heard {counted(len(memory.transcript), 'passage')}")
    if skipped := round(memory.health.speech_skipped):
        say(f"Skipped {skipped:,} s of live sound")
    if memory.health.dropped:
        say(f"Dropped {memory.health.dropped:,} samples to keep up with the live picture")
    if folder and memory.seen:
        say(f"Saved in {folder}; see {folder / store.CONTACT_SHEET}")


def _described(frame: Frame, folder: Path | None) -> dict[str, object]:
    return {"time": frame.time, "clock": frame.clock, "path": folder and str(folder / store.frame_path(frame))}
