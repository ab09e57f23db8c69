"""The whole `svmem watch` process against ffmpeg's decoding alone.

python -m benchmarks.watch FOOTAGE
"""

import tempfile
from pathlib import Path

from benchmarks.common import SVMEM, moving_video, parser, report, run

ROUNDS = 3


def watch(video):
    with tempfile.TemporaryDirectory() as folder:
        return run(*SVMEM, "watch", video, "-o", Path(folder, "memory"))


def main(footage):
    video = moving_video(footage, 1080, "4M", minutes=5)
    run(*SVMEM, "watch", video, "--until", 1)  # the model's download is not timed
    rounds = [
        (watch(video), run("ffmpeg", "-nostdin", "-i", video, "-vf", "fps=1", "-f", "null", "-")) for _ in range(ROUNDS)
    ]
    report("watch / ffmpeg, 5 min of 1080p", [ours[0] for ours, _ in rounds], [peer[0] for _, peer in rounds])


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
