"""The cost of a frame of moving video against one of a door camera with a clock and a swaying corner, from pixels.

python -m benchmarks.door_camera TRACKS
"""

from functools import partial

from benchmarks.common import add_all, parser, report, rounds
from benchmarks.videos import arrays_of, moving_video

DOORS = ("door-4.mp4", "door-5.mp4")
MOVING_SECONDS = 240


def main(tracks):
    minute = arrays_of(moving_video(tracks / "footage", 360, minutes=1))
    add_all(minute)
    for door in DOORS:
        videos = (minute * MOVING_SECONDS)[:MOVING_SECONDS], arrays_of(tracks / "doors" / door)
        columns = rounds(3, *(partial(add_all, arrays) for arrays in videos))
        per_frame = (
            [seconds / len(arrays) for seconds in column] for column, arrays in zip(columns, videos, strict=True)
        )
        report(f"moving / {door}, 360p (target: 4)", *per_frame)


if __name__ == "__main__":
    main(parser(__doc__, "tracks").parse_args().tracks)
