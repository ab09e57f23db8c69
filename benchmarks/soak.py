"""A day of a camera, sped up, through `svmem serve`: does its memory, open files or disk use grow?

The camera is MPEG-TS over HTTP on loopback. It sends as fast as the server takes samples, and drops
the connection after each hour. A client fetches the state and the newest frame all the while.

python -m benchmarks.soak FOOTAGE [--hours 24] [--fps 1]
"""

import tempfile
import threading
import time
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean

import av
import psutil

from benchmarks.common import parser, server
from benchmarks.videos import moving_video

LEAD = 24  # samples that the camera may be ahead, about half of which sit in the demuxer and decoder


class Camera(ThreadingHTTPServer):
    """Sends the keyframes of a video in a loop, one for each sample."""

    def __init__(self, video, fps):
        super().__init__(("127.0.0.1", 0), Handler)
        self.source = av.open(video)
        self.pictures = [bytes(packet) for packet in self.source.demux(video=0) if packet.size and packet.is_keyframe]
        self.fps, self.sent, self.taken = fps, 0, 0


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        self.send_response(200)
        self.end_headers()
        camera.sent = camera.taken
        with suppress(OSError, av.FFmpegError), av.open(self.wfile, "w", "mpegts", {"flush_packets": "1"}) as output:
            stream = output.add_stream_from_template(camera.source.streams.video[0])
            for number in range(round(3600 * camera.fps)):
                deadline = time.monotonic() + 1
                while camera.sent - camera.taken > LEAD and time.monotonic() < deadline:
                    time.sleep(0.01)
                packet = av.Packet(camera.pictures[camera.sent % len(camera.pictures)])
                packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, 90_000), True
                packet.pts = packet.dts = round(number / camera.fps * 90_000)
                output.mux(packet)
                camera.sent += 1

    def log_message(self, *_):
        pass


def disk_use(folder):
    total = 0
    for path in Path(folder).rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def main(footage, hours, fps):
    camera = Camera(moving_video(footage, 360, minutes=1, suffix="ts"), fps)
    threading.Thread(target=camera.serve_forever, daemon=True).start()
    source, by_hour = f"day=http://127.0.0.1:{camera.server_port}/", {}
    options = ["--fps", fps, "--live"]  # at this pace it would pass for a file
    with (
        tempfile.TemporaryDirectory() as folder,
        server(source, *options, "--archive", 0, "-o", folder) as (process, client),
    ):
        watched, now = psutil.Process(process.pid), 0
        while now < hours * 3600:
            time.sleep(0.1)
            stream = client.get("/streams/day").json()
            assert stream["state"] not in ("ended", "failed"), stream
            camera.taken, now = stream["seen"] + stream["dropped"], (stream["newest"] or {"time": 0})["time"]
            client.get("/streams/day/newest.jpg")
            if stream["state"] == "watching":
                use = watched.memory_info().rss / 1e6, watched.num_fds(), disk_use(folder) / 1e6
                by_hour.setdefault(int(now // 3600), []).append(use)
    print(f"{hours} h at {fps:g} fps: {stream['seen']:,} samples, {stream['dropped']:,} dropped")
    for column, name in enumerate(("resident MB", "open files", "disk MB")):
        second, last = (fmean(use[column] for use in by_hour[hour]) for hour in (1, hours - 1))
        print(f"{name}, last hour / second hour: {last / second:.3f}; {last:.3g} against {second:.3g}")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--hours", type=int, default=24)
    options.add_argument("--fps", type=float, default=1)
    main(**vars(options.parse_args()))
