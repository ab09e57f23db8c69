"""The whole `svmem watch` process on 1080p, against ffmpeg's decoding alone, and against its skipping what it can.

python -m benchmarks.watch FOOTAGE
"""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import SVMEM, parser, report, rounds, run
from benchmarks.videos import moving_video, varied_video

UNARCHIVED = ("--archive", 0)


def watch(video, *options):
    with tempfile.TemporaryDirectory() as folder:
        return run(*SVMEM, "watch", video, "-o", Path(folder, "memory"), *options)


def ffmpeg(video, *options):
    run("ffmpeg", "-nostdin", *options, "-i", video, "-vf", "fps=1", "-f", "null", "-")


def compare(name, video, ways):
    """`ways` has the options for each label."""
    peers = partial(ffmpeg, video), partial(ffmpeg, video, "-skip_frame", "noref")
    whole, skipping, *ours = rounds(3, *peers, *(partial(watch, video, *options) for options in ways.values()))
    for label, seconds in zip(ways, ours, strict=True):
        report(f"{name}, {label} / ffmpeg", seconds, whole)
        report("  / ffmpeg -skip_frame noref", seconds, skipping)


def main(footage):
    run(*SVMEM, "fetch")
    repeated = {
        "no archive (target: 0.55; 0.8 with AVX2 alone)": UNARCHIVED,
        "--keyframes (target: 0.2; 0.35)": (*UNARCHIVED, "--keyframes"),
    }
    compare("a minute repeated", moving_video(footage, 1080, minutes=5), repeated)
    for kind in ("camera", "hevc"):
        compare(kind, varied_video(footage, kind), {"no archive (target: 0.9; 1.1)": UNARCHIVED})
    compare("five varied minutes", varied_video(footage, "1080p"), {"ready to search (target: 0.9; 1.4)": ()})


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
