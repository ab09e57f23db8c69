"""The peak memory of `svmem watch` on a video ten times as long.

python -m benchmarks.memory FOOTAGE
"""

from benchmarks.common import parser
from benchmarks.videos import moving_video
from benchmarks.watch import UNARCHIVED, watch


def main(footage):
    short, long = (watch(moving_video(footage, 1080, minutes), *UNARCHIVED)[1] for minutes in (5, 50))
    print(f"peak memory, 50 min / 5 min: {long / short:.2f}; {long:.0f} MB against {short:.0f} MB")


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
