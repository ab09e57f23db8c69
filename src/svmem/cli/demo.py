"""`svmem demo`."""

import itertools
from concurrent.futures import ThreadPoolExecutor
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
from svmem.models.vlm import DEFAULT_MODEL, load_model
from svmem.selectors.offline.uniform import evenly_spaced
from svmem.sources import Sampling, Source


def demo(
    video: Annotated[str | None, typer.Option(metavar="FILE", help="Your own video, in place of the sample.")] = None,
    question: Annotated[str | None, typer.Option(metavar="TEXT", help="Your own question.")] = None,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR")] = Path("demo-output"),
) -> None:
    """Compare svmem with sixteen frames, on a sample video or your own."""
    if question:
        Question(question)
    source = Source(video) if video else None
    if source and source.length is None:
        raise InputError("the demo reads its video twice, so it needs a file")
    folder = next(path for run in itertools.count(1) if not (path := output / f"run-{run}").exists())
    folder.mkdir(parents=True)
    with ThreadPoolExecutor(1) as beside:  # the model's first compiling takes one core as long as all this takes
        warming = beside.submit(lambda: load_model().warm_up())
        source = source or _sample(folder / "sample.mp4")
        memory = Memory().watch(source).index()
        memory.save(folder / "memory")
        with activity(f"Loading {DEFAULT_MODEL}"):
            warming.result()
    say(
        f"svmem kept {len(memory.frames)} of {memory.seen} frames, and archived {len(memory.archive)} distinct moments."
    )
    say(f"See {folder / 'memory' / store.CONTACT_SHEET}")
    even = _evenly_spaced_frames(source, memory)
    contact_sheet(even, 0, memory.contents.position.now, "evenly spaced").save(folder / "evenly-spaced.jpg")
    say(f"For {len(even)} evenly spaced frames, see {folder / 'evenly-spaced.jpg'}\n")

    if video or question:
        _ask(memory, question := question or "What happens in this video?")
        with activity("Answering from evenly spaced frames"):
            say(f"  From the evenly spaced frames: {reply_to(Question(question), Evidence(even), load_model())}")
    else:  # from frames that are known to lack the sign, the model would only guess, and slowly
        _ask(memory, _question_they_miss([*memory.frames, *even]))
    if not video:
        say("\nThere is no elephant in the video.")
        _ask(memory, sample_video.ABSENT_QUESTION)


def _sample(path: Path) -> Source:
    with activity("Making the sample video"):
        sample_video.write_sample_video(path)
    say(f"{path} shows {len(sample_video.SIGNS)} departure signs, each for three seconds.")
    return Source(path)


def _evenly_spaced_frames(source: Source, memory: Memory) -> list[Frame]:
    chosen, samples = set(evenly_spaced(memory.seen, memory.capacity)), enumerate(source.samples(Sampling()))
    return [Frame(float(time), picture) for index, (time, picture) in samples if index in chosen]


def _question_they_miss(frames: list[Frame]) -> str:
    sign = min(sample_video.SIGNS, key=lambda sign: sum(int(frame.time) in sign.seconds for frame in frames))
    say(f"The sign at {format_time(sign.seconds[0])} gives gate {sign.gate} for {sign.city}.")
    if not any(int(frame.time) in sign.seconds for frame in frames):
        say("It is not among those frames, whether kept or evenly spaced.")
    return sign.question


def _ask(memory: Memory, question: str) -> None:
    say(f"Question: {question}")
    answer = memory.ask(question)
    say(f"  svmem: {answer}\n    {'From' if answer.found else 'Closest'}: {listed_times(answer.frames)}")
