"""Against the loopback cameras of ../shared/inputs/sources, with more of each kind than it lists."""

import importlib.util
import json
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
from support.cards import read_second

from svmem import Memory, Source

SOURCES = Path(__file__).parents[3] / "shared" / "inputs" / "sources"
FRAGMENTS = "-f mp4 -movflags empty_moov+default_base_moof+frag_"
LIVE = {
    "/control.mjpg": None,
    "/snap.jpeg": None,
    "/stream": None,
    "/snapshot-without-length": ("snapshot", {"length": False}),
    "/snapshot-with-sha-256": ("snapshot", {"auth": ["SHA-256"]}),
    "/mjpeg-with-two-digests": ("mjpeg", {"auth": ["MD5", "SHA-256"]}),
    "/mjpeg-with-another-boundary": ("mjpeg", {"declared": "--other", "length": False, "nl": "\n"}),
    "/mjpeg-once-a-second": ("mjpeg", {"fps": 1.2, "boundary_first": False, "length": False}),
}
DROPPING = {
    "/api/stream.mp4": None,
    "/mp4-by-keyframe": ("live", {"mux": FRAGMENTS + "keyframe", "hang_up": 7}),
    "/ts": ("live", {"mux": "-f mpegts", "hang_up": 6}),
    "/flv": ("live", {"mux": "-f flv", "hang_up": 6}),
    "/mkv": ("live", {"mux": "-f matroska -cluster_time_limit 200", "hang_up": 6}),
}
FINISHED = {
    "/export.ts": None,
    "/video.mp4": None,
    "/export.webm": ("clip", {"mux": "-f webm -live 1", "codec": "-c:v libvpx -deadline realtime"}),
    "/export-with-ranges.ts": ("clip", {"mux": "-f mpegts", "ranges": True}),
    "/export-without-length.ts": ("clip", {"mux": "-f mpegts", "length": False}),
    "/fragments.mp4": ("clip", {"mux": FRAGMENTS + "keyframe"}),
    "/fragments-without-length.mp4": ("clip", {"mux": FRAGMENTS + "keyframe", "length": False}),
    "/index-last-without-length.mov": ("clip", {"mux": "-f mov", "noise": True, "length": False}),
    "/index-last-with-ranges.mp4": ("clip", {"mux": "-f mp4", "noise": True, "ranges": True}),
}
RTSP = {
    "/control": None,
    "/udp": None,
    "/sha256": None,
    "/udp-unannounced": {"udp_only": "silent"},
    "/udp-in-hevc": {"udp_only": "refuse", "hevc": True, "auth": ["MD5"]},
    "/two-digests": {"auth": ["SHA-256", "MD5"]},
}


@pytest.fixture(scope="module")
def watching(tool):
    """A future for each path. They are all watched at once, as each takes real time."""
    if not SOURCES.is_dir():
        pytest.skip("needs the cameras in ../shared/inputs/sources")
    tool("ffmpeg")
    spec = importlib.util.spec_from_file_location("mock", SOURCES / "mock.py")
    spec.loader.exec_module(mock := importlib.util.module_from_spec(spec))
    mock.HTTP |= {path: kind for path, kind in (LIVE | DROPPING | FINISHED).items() if kind}
    mock.RTSP |= {path: kind for path, kind in RTSP.items() if kind}
    mock.encode(mock.LIVE, 120), mock.pictures(False, 20, ""), mock.pictures(True, 20, "")

    def watch(url, until):
        return Memory(64, "fifo").watch(Source(url, timeout=6), until=until)

    with ExitStack() as stack:
        mock.udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        mock.udp.bind(("127.0.0.1", 0))
        hosts = []
        for kind, handler in ((ThreadingHTTPServer, mock.Web), (socketserver.ThreadingTCPServer, mock.Camera)):
            server = stack.enter_context(kind(("127.0.0.1", 0), handler))
            server.daemon_threads, server.request_queue_size = True, 64
            server.socket.listen(64)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            hosts.append(f"viewer:sesame@127.0.0.1:{server.server_address[1]}")
        pool = stack.enter_context(ThreadPoolExecutor(32))
        futures = {path: pool.submit(watch, f"http://{hosts[0]}{path}", 45) for path in FINISHED}
        for future in futures.values():
            future.exception()
        futures |= {path: pool.submit(watch, f"http://{hosts[0]}{path}", 14) for path in DROPPING}
        futures |= {path: pool.submit(watch, f"http://{hosts[0]}{path}", 8) for path in LIVE}
        yield futures | {path: pool.submit(watch, f"rtsp://{hosts[1]}{path}", 8) for path in RTSP}


def drift(frames):
    """How far the cards stray from the times."""
    offsets = [read_second(frame.image) - frame.time for frame in frames]
    return max(offsets) - min(offsets)


def test_every_listed_camera_is_among_these():
    listed = json.loads((Path(__file__).parents[1] / "inputs/sources/expected.json").read_text())["mocks"]
    assert {"/" + url.split("/", 3)[3] for url in listed} <= {*LIVE, *DROPPING, *FINISHED, *RTSP}


@pytest.mark.parametrize("path", [*LIVE, *RTSP])
def test_a_camera_gives_each_second(watching, path):
    memory = watching[path].result()
    seconds = [int(frame.time) for frame in memory.frames]
    assert seconds == sorted(set(seconds) & set(range(8)))
    # What is timed on arrival can be late, or miss a second, on a busy machine.
    assert len(seconds) >= (8 if path in RTSP else 6) and drift(memory.frames) < (1.5 if path in RTSP else 3)
    assert all(frame.clock for frame in memory.frames)
    assert memory.health.outages == 0


@pytest.mark.parametrize("path", DROPPING)
def test_a_live_stream_is_taken_up_again(watching, path):
    memory = watching[path].result()
    seconds = [int(frame.time) for frame in memory.frames]
    # How many seconds an outage costs depends on how busy the machine is, so only its two sides are counted.
    assert seconds[:2] == [0, 1] and seconds[-1] >= 10 and memory.health.outages >= 1
    assert drift(memory.frames) < 4 and all(frame.clock for frame in memory.frames)


@pytest.mark.parametrize("path", FINISHED)
def test_a_finished_file_is_played_once(watching, path):
    frames = watching[path].result().frames
    assert [(read_second(frame.image), frame.clock) for frame in frames] == [(second, None) for second in range(20)]
    assert [frame.time for frame in frames] == pytest.approx(range(20), abs=0.15)
