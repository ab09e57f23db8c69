import functools
import json
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import psutil
import pytest
from support.cameras import PASSWORD, USER, RtspCamera, mjpeg_camera, wait_until
from support.cards import INPUTS, cards, read_second, write_video
from support.servers import completion, free_port, scripted_server

from svmem import Memory, Selector, Source, VideoError, VideoWarning
from svmem.sources import relay
from svmem.sources.address import parse_address
from svmem.sources.decoder import Decoder


@pytest.fixture
def camera(tool, tmp_path):
    camera = RtspCamera(tool("mediamtx"), tmp_path)
    camera.start()
    yield camera
    camera.stop()


def assert_true_times(frames, slack=1.6):
    """Every frame's stream time and clock time agree with the second that its card shows."""
    for moments in ([frame.time for frame in frames], [frame.clock for frame in frames]):
        offsets = [read_second(frame.image) - moment for frame, moment in zip(frames, moments, strict=True)]
        assert max(offsets) - min(offsets) < slack


def seen_in(folder):
    return Memory.load(folder).seen if (folder / "memory.json").exists() else 0


def test_rtsp_through_a_restart_of_the_camera(camera, svmem, tmp_path):
    url, out = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{camera.port}/cam", tmp_path / "out"
    command = [sys.executable, "-m", "svmem", "watch", url, "-o", out, "-k", "64", "--archive", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: seen_in(out) >= 3)
            camera.stop()
            stopped = time.time()
            assert (
                "another process" in svmem("watch", INPUTS / "plain_2997.mp4", "-o", out, "--resume", expect=1).stderr
            )
            with scripted_server(lambda body: completion("Yes")) as (server, requests):
                svmem("ask", out, "When?", "--base-url", server)
            time.sleep(max(0, stopped + 4 - time.time()))
            camera.start()
            wait_until(lambda: Memory.load(out).newest.clock > stopped + 6)
        finally:
            process.send_signal(signal.SIGTERM)
        stdout, stderr = process.communicate(timeout=30)

    memory = Memory.load(out)
    assert (process.returncode, json.loads(stdout)["seen"], memory.settings.fade) == (0, memory.seen, True)
    assert "reconnecting" in stderr
    assert_true_times(memory.frames, slack=2.6)
    assert memory.newest.time > memory.seen + 1
    clock = time.strftime("%H:%M:%S", time.localtime(memory.frames[0].clock))
    assert clock in requests[0][1]["messages"][0]["content"][0]["text"]
    written = (stdout + stderr).encode() + b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"p@ss" not in written and b"p%40ss" not in written


def test_rtsp_failures_are_told_apart(camera):
    for address, cause in (
        (f"{USER}:wr@ng-secret@127.0.0.1:{camera.port}/cam", "wrong user name or password"),
        (f"{USER}:wr@ng-secret@127.0.0.1:{free_port()}/cam?key=ng-secret", "unreachable"),
    ):
        with pytest.raises(VideoError, match=cause) as failure:
            Source(f"rtsp://{address}")
        assert "ng-secret" not in "".join(traceback.format_exception(failure.value))
        assert failure.value.__context__ is None


def test_rtmp_and_srt(tool, tmp_path, svmem):
    rtmp, srt, passphrase = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}", "open-sesame"
    settings = {"rtmp": True, "rtmpAddress": rtmp, "srt": True, "srtAddress": srt}
    settings["paths"] = {"cam": {"srtReadPassphrase": passphrase}}
    camera, _ = RtspCamera(tool("mediamtx"), tmp_path, open_to_all=True, **settings), tool("ffmpeg")
    camera.start()
    try:
        for url in (f"rtmp://{rtmp}/cam", f"srt://{srt}?streamid=read:cam&passphrase={passphrase}"):
            source = Source(url)
            assert not any(passphrase in " ".join(child.cmdline()) for child in psutil.Process().children())
            memory = Memory(16, "fifo").watch(source, until=3)
            assert memory.seen == 3
            assert_true_times(memory.frames, slack=2.1)
        refusal = svmem("watch", f"srt://{srt}?streamid=read:cam&passphrase=wrong-secret", expect=1).stderr
        assert "passphrase" in refusal and "wrong-secret" not in refusal
        assert "ffmpeg program" in svmem("watch", f"srt://{srt}", env={"PATH": ""}, expect=1).stderr
        wait_until(lambda: "ffmpeg" not in [child.name() for child in psutil.Process().children()])
    finally:
        camera.stop()
    for url in (f"rtmp://{rtmp}/cam", f"srt://{srt}"):
        with pytest.raises(VideoError, match=r"unreachable|timed out"):
            Source(url, timeout=1)


def test_frames_that_waited_for_the_watcher_keep_their_clock_times(camera):
    source = Source(f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{camera.port}/cam")
    time.sleep(4)
    assert_true_times(Memory(16, "fifo").watch(source, until=6).frames, slack=2.1)


def test_hls_with_the_login_in_the_environment(camera, monkeypatch):
    monkeypatch.setenv("SVMEM_CAMERA_USER", USER)
    monkeypatch.setenv("SVMEM_CAMERA_PASSWORD", PASSWORD)
    time.sleep(3)
    memory = Memory(16, "fifo").watch(f"http://127.0.0.1:{camera.hls_port}/cam/index.m3u8", until=5)
    first = read_second(memory.frames[0].image)
    assert [read_second(frame.image) - first for frame in memory.frames] == pytest.approx(range(5), abs=1)
    assert memory.frames[0].clock and memory.health.dropped == 0


def test_mjpeg_is_timed_on_arrival_and_a_hang_times_out():
    with mjpeg_camera(frames_before_hanging=14) as port, pytest.warns(VideoWarning, match="timed out.*reconnecting"):
        source = Source(f"http://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/video", timeout=2)
        memory = Memory(16, "fifo").watch(source, until=7)
    assert memory.seen >= 4 and memory.health.outages >= 1 and memory.newest.time > 5
    assert_true_times(memory.frames, slack=2.1)


def test_http_failures_are_told_apart():
    with mjpeg_camera() as port, socket.create_server(("127.0.0.1", 0)) as silent:
        for address, cause in (
            (f"{USER}:wrong@127.0.0.1:{port}/video", "wrong user name or password"),
            (f"{USER}:{PASSWORD}@127.0.0.1:{port}/gone", "no stream at that path"),
            (f"127.0.0.1:{silent.getsockname()[1]}/", "timed out"),
        ):
            with pytest.raises(VideoError, match=cause):
                Source(f"http://{address}", timeout=1)


def test_a_finished_playlist_on_the_web_is_a_file():
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=INPUTS)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        memory = Memory(64, "fifo").watch(f"http://127.0.0.1:{server.server_port}/hls_ad_break/index.m3u8")
        server.shutdown()
    assert [(frame.time, frame.clock) for frame in memory.frames] == [(second, None) for second in range(18)]


def test_a_live_pipe_that_goes_quiet_says_so(tmp_path):
    command = [sys.executable, "-m", "svmem", "watch", "-", "--live", "--source-timeout", "1", "--selector", "fifo"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write((INPUTS / "starts_at_one_hour.ts").read_bytes())
        process.stdin.flush()
        assert b"timed out" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def test_realtime_takes_real_time_and_resuming_counts_the_gap(tmp_path):
    path = write_video(tmp_path / "a.mp4", cards(3))
    Memory(16, "fifo").watch(Source(path, realtime=True)).save(tmp_path / "out")
    time.sleep(2)
    memory = Memory.load(tmp_path / "out").watch(Source(path, realtime=True), until=8)
    clocks = [frame.clock - memory.frames[0].clock for frame in memory.frames]
    assert [frame.time for frame in memory.frames] == pytest.approx(clocks, abs=0.8)
    assert clocks[2] > 1 and clocks[3] > 4


class Slow(Selector):
    needs_features = False

    def choose(self, frame):
        time.sleep(0.3)
        return 0


def test_a_slow_selector_drops_samples_and_counts_them(tmp_path):
    memory = Memory(1, Slow).watch(Source(write_video(tmp_path / "a.mp4", cards(5)), realtime=True), fps=10)
    assert memory.health.dropped > 10
    assert (memory.seen + memory.health.dropped, memory.newest.time) == (50, pytest.approx(4.9))


def test_a_slow_decoder_skips_to_the_live_picture(tmp_path, monkeypatch):
    decode = Decoder._decode
    monkeypatch.setattr(relay, "_STALE_SECONDS", 0.5)
    monkeypatch.setattr(Decoder, "_decode", lambda *arguments: time.sleep(0.25) or decode(*arguments))
    path = write_video(tmp_path / "a.mp4", cards(5), options={"g": "10", "bf": "0"})
    memory = Memory(64, "fifo").watch(Source(path, realtime=True), fps=10)
    assert memory.health.dropped > 10 and memory.seen < 35
    assert [read_second(frame.image) for frame in memory.frames] == [int(frame.time) for frame in memory.frames]


@pytest.mark.parametrize(
    ("source", "name", "target"),
    [
        ("rtsp://me:a@b/:c#@cam:554/s?k=1", "rtsp://cam:554", "rtsp://me:a%40b%2F%3Ac%23@cam:554/s?k=1"),
        ("RTSP://me:100%25@[::1]/s", "rtsp://[::1]", "rtsp://me:100%25@[::1]/s"),
        ("https://host/@user/clip.mp4", "https://host", "https://host/@user/clip.mp4"),
        ("rtsp:/me:secret@cam/s", "rtsp:***@cam/s", "rtsp:/me:secret@cam/s"),
    ],
)
def test_addresses(source, name, target):
    address = parse_address(source)
    assert (address.name, str(address.path or address.url_with_login)) == (name, target)
    assert "secret" not in repr(address) and "a@b" not in repr(address)


def test_an_ambiguous_url_is_refused_rather_than_guessed():
    with pytest.raises(VideoError, match="SVMEM_CAMERA_PASSWORD"):
        parse_address("rtsp://me:12/34@cam/s")


@pytest.mark.skipif(sys.platform != "linux", reason="names a Linux device")
def test_a_missing_webcam():
    with pytest.raises(VideoError, match="webcam:63 is unreachable"):
        Source("webcam:63")
