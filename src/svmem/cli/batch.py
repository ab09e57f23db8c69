"""`svmem batch`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from svmem.cli import options
from svmem.cli.allocator import return_freed_pictures
from svmem.cli.output import note, say, say_json
from svmem.errors import InputError
from svmem.lab.batch import Batch, Outcome, watch_all
from svmem.lab.workers import open_workers
from svmem.memory import Memory, Settings
from svmem.sources.listing import list_videos


def batch(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Its videos are found at any depth.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Save the memories under here.")],
    capacity: options.Capacity = None,
    archive: options.ArchiveSize = None,
    fps: options.Fps = None,
    selector: options.SelectorName = None,
    speech: options.Speech = None,
    speech_model: options.SpeechModel = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Watch every video anew.")] = False,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    ray: options.RayAddress = None,
    as_json: options.AsJson = False,
) -> None:
    """Turn each video of a folder into a memory. Run it again to do only what is left."""
    return_freed_pictures(live=False)
    folder, output = folder.expanduser().absolute(), output.expanduser().absolute()
    settings = Memory.open(None, Settings.of(capacity=capacity, selector=selector, encoder=encoder, fps=fps)).settings
    # Memories that are there keep these, unless others are asked for.
    chosen = {"archive": archive, "speech": speech, "speech_model": speech_model}
    settings = Settings(**settings.model_dump(exclude=set(chosen))).changed_by(Settings.of(**chosen))
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file, not a folder")
    if output.resolve() == folder.resolve():
        raise InputError("each memory takes its video's name, so -o must be another folder")
    videos, others = list_videos(folder, output)
    if not videos:
        raise InputError(f"{folder} has no file that is named as a video, such as .mp4 or .mkv")
    if others:
        note(f"Passing over files that are not named as videos: {len(others):,}, such as {others[0].name}")

    job, outcomes = Batch(folder, output, settings, device, overwrite), dict[Path, Outcome]()
    with open_workers(ray, device, output) as workers:
        for video, outcome in watch_all(job, videos, workers):
            outcomes[video] = outcome
            if outcome.error:
                note(f"error: {outcome.error}")
            elif outcome.status == "watched":
                kept = f"kept {len(outcome.times)} of {outcome.seen:,} frames"
                note(f"[{len(outcomes):,}/{len(videos):,}] {video.relative_to(folder)}: {kept}")

    counts = Counter(outcome.status for outcome in outcomes.values())
    if as_json:
        say_json({"videos": [_described(video, job, outcomes[video]) for video in videos]})
    else:
        say(f"{counts['watched']:,} watched, {counts['skipped']:,} done before, {counts['failed']:,} failed")
        say(f"The memories are in {output}")
    if counts["failed"]:
        raise typer.Exit(1)


def _described(video: Path, job: Batch, outcome: Outcome) -> dict[str, object]:
    return {
        "video": str(video),
        "status": outcome.status,
        "error": outcome.error,
        "memory": None if outcome.error else str(job.memory_of(video)),
        "seen": outcome.seen,
        "frames": [{"time": time} for time in outcome.times],
    }
