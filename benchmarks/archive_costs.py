"""What an archive costs: how that grows with its size, what a quiet camera writes, and watching and indexing.

python -m benchmarks.archive_costs TRACKS [--parts growth,writes,watching]
"""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from PIL import Image, ImageDraw

from benchmarks.common import parser, report, rounds, scenarios_of, timed
from svmem import Memory, Recorder
from svmem.common.drawing import font
from svmem.lab.evaluation.archive_replay import ArchiveReplay
from svmem.memory import recorder
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder

SIZES = (512, 5120)
HOUR = 3600


def growth(tracks):
    """Each moment has a real slide's text and embeddings, and a picture of 1280 x 720 that is like no other."""
    lecture = scenarios_of(tracks, "test", ["lectures"])[0]
    replay = ArchiveReplay(lecture, lecture.observations(load_encoder()), 512, DEFAULT_ENCODER)
    replay.describe(slides := replay.states[lecture.length].moments)
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            memory, descriptions = Memory(16, "fifo", archive=size), itertools.cycle(slides)
            for second in range(size):
                memory.add(mosaic(second), second)
            for moment in memory.archive:
                moment.picture.description = next(descriptions).picture.description
            memory.save(Path(folder, str(size)))
        command = [sys.executable, "-m", "benchmarks.archive_costs", "--measure"]
        turns = [
            [json.loads(subprocess.check_output([*command, Path(folder, str(n))])) for n in SIZES] for _ in range(3)
        ]
    for name in ("step", "save", "load", "search"):
        report(f"{name}, N = {SIZES[1]} / {SIZES[0]}", *([turn[which][name] for turn in turns] for which in (1, 0)))
    small, large = (median(turn[which]["megabytes"] for turn in turns) for which in (0, 1))
    print(f"resident memory: {large - small:+.0f} MB, from {small:.0f} MB")


def mosaic(seed):
    colours = np.random.default_rng(seed).integers(0, 256, (9, 16, 3), np.uint8)
    return Image.fromarray(colours).resize((1280, 720), Image.Resampling.BILINEAR)


def measure(folder):
    """In a process of its own. Every step adds a moment to a full archive, which is its slowest."""
    load = median(timed(partial(Memory.load, folder)) for _ in range(3))
    memory, steps, saves = Memory.load(folder), [], []
    memory.search("to load the models", until=memory.seen)
    searches = [
        timed(partial(memory.search, f"Which value was in table {n}?", until=memory.settings.archive)) for n in range(5)
    ]
    for second in range(memory.seen, memory.seen + 20):
        steps.append(timed(partial(memory.add, mosaic(second), second)))
        saves.append(timed(partial(memory.save, folder, redraw=False)))
    megabytes = psutil.Process().memory_info().rss / 1e6
    print(
        json.dumps(
            {
                "load": load,
                "step": median(steps),
                "save": median(saves),
                "search": median(searches),
                "megabytes": megabytes,
            }
        )
    )


def writes(tracks, speed=20):
    """A live camera's first hour: a real picture at 1080p, under noise and a clock. All pauses are scaled alike."""
    view = next(scenarios_of(tracks, "test", ["doors"])[0].clips[0].frames()).image.resize(
        (1920, 1080), Image.Resampling.BICUBIC
    )
    noises = np.random.default_rng(0).normal(0, 2, (4, 1080, 1920, 1))
    noisy = [Image.fromarray((np.asarray(view) + noise).clip(0, 255).astype(np.uint8)) for noise in noises]
    recorder._TICK_SECONDS, recorder._QUIET_SAVE_SECONDS = (
        recorder._TICK_SECONDS / speed,
        recorder._QUIET_SAVE_SECONDS / speed,
    )
    memory, process, start = Memory(), psutil.Process(), time.time() - HOUR
    load_encoder()
    before, began = process.io_counters().write_chars, time.monotonic()
    with tempfile.TemporaryDirectory() as folder, Recorder(memory, folder, every=recorder.DEFAULT_SAVE_SECONDS / speed):
        for second in range(HOUR):
            picture = noisy[second % len(noisy)].copy()
            ImageDraw.Draw(picture).text((1500, 20), time.strftime("%H:%M:%S", time.gmtime(second)), "white", font(48))
            memory.add(picture, second, clock=start + second)
            time.sleep(max(0, began + second / speed - time.monotonic()))
    written = (process.io_counters().write_chars - before) / 1e6
    print(f"an hour of a quiet camera: {written:.1f} MB written, {len(memory.archive)} moments")


def watching(tracks):
    for track, seconds in (("single", 60), ("lectures", 200)):
        video, memories = scenarios_of(tracks, "test", [track])[1].clips[0].path, {}

        def watch(size, video=video, seconds=seconds, memories=memories):
            memories[size] = Memory(archive=size).watch(video, until=seconds)

        Memory().watch(video, until=2).index()
        with_one, without, indexing = rounds(
            3, partial(watch, 512), partial(watch, 0), lambda found=memories: found[512].index()
        )
        print(f"{seconds} s of {video.name}: {len(memories[512].archive)} moments")
        report("  watching with an archive / without", with_one, without)
        report("  indexing / watching without", indexing, without)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        sys.exit(measure(sys.argv[2]))
    options = parser(__doc__, "tracks")
    options.add_argument("--parts", default="growth,writes,watching")
    arguments = options.parse_args()
    for part in arguments.parts.split(","):
        {"growth": growth, "writes": writes, "watching": watching}[part](arguments.tracks)
