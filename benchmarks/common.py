"""What the benchmarks share."""

import argparse
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx2 as httpx
from prometheus_client.parser import text_string_to_metric_families

from svmem import Memory
from svmem.common.cache import Cache
from svmem.lab.data.dataset import Dataset
from svmem.lab.evaluation.run import narrow

CLIP_TRACKS = ("single", "playlist", "idle")
TRACKS = (*CLIP_TRACKS, "lectures", "doors", "real")
SVMEM = [sys.executable, "-m", "svmem"]


def parser(description, folder="footage"):
    """`folder` is "footage", or "tracks" for what scripts/gather_tracks.py makes."""
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument(folder, type=Path, help="the folder of clips and question files")
    return options


def dataset(footage, split, cache=None):
    return Dataset(footage / f"questions-{split}.jsonl", footage, cache or Cache())


def scenarios_of(footage, split, tracks=TRACKS):
    return narrow(dataset(footage, split).listed_scenarios(footage / f"streams-{split}.jsonl"), tracks, at_end=False)


def run(*command):
    """Seconds, and peak resident megabytes, of a whole process."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def add_all(arrays, device="auto"):
    memory = Memory(archive=0, device=device)
    for second, array in enumerate(arrays):
        memory.add(array, second)


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def rounds(count, *works):
    """A column of seconds for each piece of work. They take turns, so that a slow spell hits them alike."""
    return list(zip(*([timed(work) for work in works] for _ in range(count)), strict=True))


def report(name, ours, theirs):
    """Each of the first times over the second from the same round: the median, and the range."""
    ratios = [mine / peer for mine, peer in zip(ours, theirs, strict=True)]
    spread = f"{min(ratios):.3g} to {max(ratios):.3g}"
    print(f"{name}: {median(ratios):.3g} ({spread}); {median(ours):.3g} s against {median(theirs):.3g} s", flush=True)


@contextmanager
def server(*arguments, command=SVMEM):
    """Yields the process of `svmem serve` on loopback, and a client."""
    command = [*command, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[1] for line in process.stderr if (found := re.search(r"Serving on (\S+\d)", line)))
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield process, client
        finally:
            process.terminate()
            process.communicate()


def metric(client, name):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return [sample.value for family in families for sample in family.samples if sample.name == name]
