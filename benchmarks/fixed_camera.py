"""The cost of a frame of moving video against one of a fixed camera: from pixels, and with decoding.

python -m benchmarks.fixed_camera FOOTAGE
"""

from functools import partial

from benchmarks.common import add_all, parser, report, rounds
from benchmarks.videos import arrays_of, fixed_camera_video, moving_video
from svmem import Memory

MINUTES = 2
SECONDS = 60 * MINUTES


def watch(video):
    Memory(archive=0).watch([video] * MINUTES, until=SECONDS)


def main(footage):
    for height in (1080, 360):
        videos = moving_video(footage, height, minutes=1), fixed_camera_video(footage, height)
        watch(videos[0])
        adding = [partial(add_all, (arrays_of(video) * SECONDS)[:SECONDS]) for video in videos]
        watching = [partial(watch, video) for video in videos]
        for name, works in (("from pixels (target: 4)", adding), ("with decoding", watching)):
            per_frame = ([seconds / SECONDS for seconds in column] for column in rounds(3, *works))
            report(f"moving / fixed, {height}p, {name}", *per_frame)


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
