"""A writer that is killed at random moments, again and again: is every save that it finished still there?

After each kill the folder must load with no warning, hold no less than the last finished save, and equal a memory
that was never stopped, in its frames and in its selector's state.

python -m benchmarks.kills [--kills 1000] [--selector agent]
"""

import argparse
import multiprocessing
import random
import signal
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from svmem import Memory

CAPACITY, ARCHIVE = 4, 8


def picture(number):
    return np.random.default_rng(number).integers(256, size=(9, 16, 3), dtype=np.uint8).repeat(10, 0).repeat(10, 1)


def write_for_ever(folder, saved, started):
    memory = Memory.load(folder)
    while True:
        memory.add(picture(memory.seen), memory.seen)
        started.set()
        memory.save(folder)
        saved.value = memory.seen


def held(memory):
    state = memory.contents.selector.state()
    frames = [(frame.time, frame.compress().data) for frame in memory.contents.snapshot().pictured]
    moments = [(moment.time, moment.spans, moment.compress().data) for moment in memory.archive]
    return frames, moments, {name: array.tobytes() for name, array in state.items()}


def kill_repeatedly(folder, kills, selector):
    """Returns the frames seen, and the number of kills that fell within a save."""
    (unbroken := Memory(CAPACITY, selector, archive=ARCHIVE)).save(folder)
    processes, draws, torn = multiprocessing.get_context("forkserver"), random.Random(0), 0
    processes.set_forkserver_preload(["svmem"])
    saved = processes.RawValue("q")
    for _ in range(kills):
        writer = processes.Process(target=write_for_ever, args=(folder, saved, started := processes.Event()))
        writer.start()
        assert started.wait(120)
        time.sleep(draws.uniform(0, 0.1))
        writer.kill()
        writer.join()
        assert writer.exitcode == -signal.SIGKILL

        with warnings.catch_warnings(action="error"):
            memory = Memory.load(folder)
        assert memory.seen >= saved.value
        while unbroken.seen < memory.seen:
            unbroken.add(picture(unbroken.seen), unbroken.seen)
        assert held(memory) == held(unbroken)
        strays = len(list(folder.glob("frames/*"))) > len(held(memory)[0]) or any(folder.glob(".svmem-partial-*"))
        torn += strays or memory.seen > saved.value
    return memory.seen, torn


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--kills", type=int, default=1000)
    options.add_argument("--selector", default="agent")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        seen, torn = kill_repeatedly(Path(scratch), arguments.kills, arguments.selector)
    print(f"{arguments.kills:,} kills, {torn:,} of which left a save half done: nothing lost of {seen:,} frames")
