"""The whole `svmem watch` process on five minutes of 1080p, against ffmpeg's decoding alone and PySceneDetect.

python -m benchmarks.watch FOOTAGE
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import SVMEM, parser, report, rounds, run
from benchmarks.videos import moving_video


def watch(video, *options):
    with tempfile.TemporaryDirectory() as folder:
        return run(*SVMEM, "watch", video, "-o", Path(folder, "memory"), "--archive", 0, *options)


def main(footage):
    video = moving_video(footage, 1080, minutes=5)
    watch(video, "--until", 1)  # setting the model up is not timed
    ours, ffmpeg, scene_detect, without_encoder = rounds(
        3,
        lambda: watch(video),
        lambda: run("ffmpeg", "-nostdin", "-i", video, "-vf", "fps=1", "-f", "null", "-"),
        lambda: run(sys.executable, "-m", "scenedetect", "--quiet", "-i", video, "detect-adaptive"),
        lambda: watch(video, "--selector", "fifo"),
    )
    report("watch / ffmpeg (target: at most 0.7)", ours, ffmpeg)
    report("PySceneDetect / watch (target: 2.5)", scene_detect, ours)
    report("watch with no encoder / watch", without_encoder, ours)


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
