"""The videos that are timed. They are made from the footage on first use, with the `ffmpeg` command."""

import subprocess
from pathlib import Path

import numpy as np

from svmem.sources import Sampling, Source

DATA = Path(__file__).with_name("data")
MOVING_CLIPS = ["freestyle-ski-jumps.mp4", "cockatoo-close-up.mp4", "highway-dashcam.mp4", "strawberry-smoothie.mp4"]
EMPTY_ROOM = "people-one-by-one-at-table.mp4"
VARIED_CLIPS = ["barista-*", "ego-chopping-*", "outdoor-camp-*", "tears-of-steel*", "people-one-by-one-*"]
# Height, frame rate, seconds of each clip, and coding. Unless told, an encoder puts keyframes where it likes.
VARIED = {
    "360p": (360, "30000/1001", 60, "libx264 -preset veryfast -b:v 800k"),
    "1080p": (1080, "30000/1001", 60, "libx264 -preset superfast -b:v 4M"),
    "camera": (1080, "25", 36, "libx264 -preset superfast -b:v 4M -bf 0 -g 100 -sc_threshold 0"),
    "hevc": (1080, "25", 36, "libx265 -preset ultrafast -b:v 2M -x265-params log-level=error"),
}
BIT_RATES = {360: "800k", 1080: "4M"}


def moving_video(footage, height, minutes, suffix="mp4"):
    """A minute of moving footage, repeated or cut short."""
    minute, whole = DATA / f"{height}p.mp4", DATA / f"{height}p-{minutes}min.{suffix}"
    inputs = [part for name in MOVING_CLIPS for part in ("-i", footage / name)]
    scaled = "".join(f"[{n}]{_scale(height)}[v{n}];" for n in range(4))
    _make(minute, *inputs, "-filter_complex", scaled + "[v0][v1][v2][v3]concat=4", *_coding(height))
    return _make(whole, "-stream_loop", -1, "-i", minute, "-t", 60 * minutes, "-c", "copy")


def varied_video(footage, kind):
    """Five clips of the training split in a row, so that nothing repeats."""
    height, rate, seconds, coding = VARIED[kind]
    inputs = [part for name in VARIED_CLIPS for part in ("-t", seconds, "-i", next(footage.glob(name)))]
    scaled = "".join(f"[{n}]{_scale(height, rate)}[v{n}];" for n in range(5))
    graph = f"{scaled}[v0][v1][v2][v3][v4]concat=5[all]"
    coded = ["-map", "[all]", "-pix_fmt", "yuv420p", "-c:v", *coding.split()]
    return _make(DATA / f"varied-{kind}.mp4", *inputs, "-filter_complex", graph, *coded)


def fixed_camera_video(footage, height):
    """A minute of an empty room under sensor noise, which a figure crosses for three seconds."""
    room = f"[0]trim=end_frame=1,{_scale(height)},loop=-1:1,setpts=N/30/TB[room]"
    figure = f"color=0x303848:{height // 12}x{height // 3}:30[figure]"
    scene = "[room][figure]overlay=(t-40)*W/3:H/2:enable='between(t,40,43)',noise=alls=6:allf=t"
    graph = f"{room};{figure};{scene}"
    return _make(DATA / f"{height}p-fixed.mp4", "-i", footage / EMPTY_ROOM, "-filter_complex", graph, *_coding(height))


def door_camera_video(tracks, number):
    """A minute and a half of one of the two test scenes, as a camera would code it."""
    scene = tracks / "doors" / f"door-{4 + number % 2}.mp4"
    coding = "-t 90 -vf fps=25,noise=alls=3:allf=t -c:v libx264 -preset superfast -b:v 400k -bf 0 -g 100"
    return _make(DATA / f"door-{number}.mp4", "-ss", 300 * (number // 2), "-i", scene, *coding.split())


def arrays_of(video):
    return [np.asarray(picture.render(picture.size)) for _, picture in Source(video).samples(Sampling())]


def _scale(height, rate=30):
    return f"scale={height * 16 // 9}:{height},setsar=1,fps={rate}"


def _coding(height):
    """H.264 with B-frames and 2 s GOPs."""
    return (
        f"-t 60 -c:v libx264 -preset veryfast -b:v {BIT_RATES[height]} -g 60 -sc_threshold 0 -pix_fmt yuv420p".split()
    )


def _make(output, *arguments):
    if not output.exists():
        DATA.mkdir(exist_ok=True)
        partial = output.with_stem("partial")
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments), partial], check=True)
        partial.replace(output)
    return output
