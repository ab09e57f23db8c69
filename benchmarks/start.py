"""The whole `svmem watch` process on 30 s of 360p, against importing PyTorch.

python -m benchmarks.start FOOTAGE
"""

import compileall
import sys
from pathlib import Path

import svmem
from benchmarks.common import SVMEM, parser, report, rounds, run
from benchmarks.videos import moving_video
from benchmarks.watch import UNARCHIVED, watch


def main(footage):
    video = moving_video(footage, 360, minutes=0.5)
    compileall.compile_dir(Path(svmem.__file__).parent, quiet=1)  # as pip has done for PyTorch
    works = (
        lambda: watch(video, *UNARCHIVED),
        lambda: run(sys.executable, "-c", "import torch"),
        lambda: watch(video, *UNARCHIVED, "--until", 1),
        lambda: run(*SVMEM, "--help"),
    )
    rounds(1, *works)  # sets the model up. Nothing is remembered of a video between runs
    ours, torch, first_frame, imports = rounds(11, *works)
    report("watch / import torch (target: at most 1)", ours, torch)
    report("up to the first frame / watch", first_frame, ours)
    report("imports / watch", imports, ours)


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
