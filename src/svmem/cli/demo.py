"""`svmem demo`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from svmem.asking import Evidence, Question, reply_to
from svmem.cli.output import listed_times, say
from svmem.common.progress import activity
from svmem.common.timecode import format_time
from svmem.errors import InputError
from svmem.frame import Frame
from svmem.lab import sample_video
from svmem.memory import Memory, store
from svmem.memory.store.contact_sheet import contact_sheet
from svmem.models.vlm import load_model
from svmem.selectors.offline.uniform import evenly_spaced
from svmem.sources import Sampling, Source


def demo(
    video: Annotated[str | None, typer.Option(metavar="FILE", help="Your own video, in place of the sample.")] = None,
    question: Annotated[str | None, typer.Option(metavar="TEXT", help="Your own question.")] = None,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR")] = Path("demo-output"),
) -> None:
    """Compare svmem's frames with evenly spaced ones, on a sample video or your own."""
    question = question or ("What happens in this video?" if video else sample_video.QUESTION)
    asked = Question(question)
    source = Source(video) if video else None
    if source and source.length is None:
        raise InputError("the demo reads its video twice, so it needs a file")
    folder = next(path for run in itertools.count(1) if not (path := output / f"run-{run}").exists())
    folder.mkdir(parents=True)
    if source is None:
        with activity("Making the sample video"):
            sample_video.write_sample_video(folder / "sample.mp4")
        source = Source(folder / "sample.mp4")
        say(f"{source.name} shows the sign GATE {sample_video.GATE} for three seconds, from "
            f"{format_time(sample_video.SIGN_SECONDS[0])}.")  # fmt: skip

    memory = Memory().watch(source)
    memory.save(folder / "memory")
    say(f"\nQuestion: {question}\n\nsvmem kept {len(memory.frames)} of {memory.seen} frames")
    say(f"  Frames: {listed_times(memory.frames)}")
    say(f"  Answer: {memory.ask(question)}")
    say(f"  See {folder / 'memory' / store.CONTACT_SHEET}")

    chosen = set(evenly_spaced(memory.seen, memory.capacity))
    samples = enumerate(source.samples(Sampling()))
    even = [Frame(float(time), picture) for index, (time, picture) in samples if index in chosen]
    end = memory.newest.time if memory.newest else 0
    contact_sheet(even, 0, end, "evenly spaced").save(folder / "evenly-spaced.jpg")
    say(f"\n{len(even)} evenly spaced frames\n  Frames: {listed_times(even)}")
    with activity("Answering from evenly spaced frames"):
        from_even = reply_to(asked, Evidence(even), load_model())
    say(f"  Answer: {from_even}")
    if not video and not any(int(frame.time) in sample_video.SIGN_SECONDS for frame in even):
        say("  They missed the sign.")
    say(f"  See {folder / 'evenly-spaced.jpg'}")
