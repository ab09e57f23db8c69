import io
import itertools
import logging
import subprocess
import threading
import time

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cards import INPUTS, card, cards, read_second, write_video
from support.web import behind_login, file, status, web_server

from svmem import Memory, Source, VideoError, VideoWarning
from svmem.frame import encode_jpeg
from svmem.sources import container, web_feeds
from svmem.sources.jpegs import split_jpegs

pytestmark = pytest.mark.filterwarnings("error::svmem.VideoWarning")
PLAIN = (INPUTS / "plain_2997.mp4").read_bytes()
TS = (INPUTS / "starts_at_one_hour.ts").read_bytes()


def seconds_in(source, **options):
    return [read_second(frame.image) for frame in Memory(64, "fifo").watch(source, **options).frames]


def encoded(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def snapshots(pictures):
    return lambda request: file(next(pictures))(request)


def mjpeg(fps=10):
    def send(request):
        request.begin(Content_Type="multipart/x-mixed-replace; boundary=b")
        for number in itertools.count():
            request.put(b"--b\r\n\r\n" + encode_jpeg(card(number // fps)) + b"\r\n")
            time.sleep(1 / fps)

    return send


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_snapshot_is_asked_for_once_in_each_interval(kind):
    with web_server({"/": snapshots(encoded(card(number), kind) for number in itertools.count())}) as server:
        source = Source(server.url)
        frames = Memory(64, "fifo").watch(source, fps=4, until=1.5).frames
    shown = [read_second(frame.image) for frame in frames]
    assert source.is_live and len(frames) >= 5 and shown == list(range(shown[0], shown[0] + len(frames)))
    assert len(server.requests) <= 9


def test_a_bad_snapshot_is_passed_and_an_outage_outlived():
    routes = [file(encode_jpeg(card(number))) for number in range(40)]
    routes[3], routes[5] = file(b"\xff\xd8\xff broken"), status(503)
    replies, seen_enough = iter(routes), threading.Event()

    def stop_at_7(frame):
        if read_second(frame.image) >= 7:
            seen_enough.set()

    with (
        web_server({"/": lambda request: next(replies)(request)}) as server,
        pytest.warns(VideoWarning, match="503.*reconnecting"),
    ):
        assert {2, 4, 6, 7} <= set(seconds_in(server.url, fps=4, until=30, stop=seen_enough, on_frame=stop_at_7))


def test_mjpeg_is_opened_once_and_begins_at_the_present():
    with web_server({"/": mjpeg()}) as server:
        source = Source(server.url)
        time.sleep(2.2)
        shown = seconds_in(source, until=2)
    assert shown[0] >= 2 and shown[1] - shown[0] <= 1 and len(server.requests) == 1


@given(st.lists(st.integers(1, 3000), min_size=1), st.binary(max_size=40), st.booleans())
def test_jpegs_are_found_however_the_bytes_are_cut(sizes, framing, progressive):
    thumbnail = encode_jpeg(card(200, (32, 18)))
    jpegs = [encoded(card(second), "JPEG", comment=thumbnail, progressive=progressive) for second in range(3)]
    stream = io.BytesIO(b"".join(framing.replace(b"\xff", b"") + jpeg for jpeg in jpegs))
    chunks = itertools.takewhile(bool, map(stream.read, itertools.cycle([*sizes, 500])))
    assert list(filter(None, split_jpegs(chunks))) == jpegs


@pytest.mark.parametrize("name", ["animation.webp", "transparent.apng", "motion_photo_export.mp4"])
def test_an_animation_on_the_web_is_no_snapshot(name):
    with web_server({"/": file((INPUTS / "sources" / name).read_bytes())}) as server:
        assert seconds_in(server.url, until=20) == list(range(12))


def test_a_broken_download_goes_on_where_there_are_ranges_and_warns_where_not():
    routes = {"/ranges": file(TS, ranges=True, most=len(TS) // 3), "/none": file(TS, most=len(TS) // 2)}
    with web_server(routes) as server:
        whole = seconds_in(f"{server.url}/ranges")
        with pytest.warns(VideoWarning, match="ends early"):
            half = seconds_in(f"{server.url}/none")
    assert whole == seconds_in(INPUTS / "starts_at_one_hour.ts")
    assert 0 < len(half) < len(whole)


def test_a_slow_recording_of_no_length_ends_where_it_said(tmp_path):
    data = write_video(tmp_path / "a.flv", cards(3), options={"g": "1"}).read_bytes()
    with web_server({"/": file(data, length=False, seconds=3)}) as server:
        assert seconds_in(server.url, until=10) == [0, 1, 2]
    assert len(server.requests) == 1


def test_a_fast_stream_is_opened_again_only_if_it_is_said_to_be_live(tmp_path):
    with web_server({"/": file(write_video(tmp_path / "a.ts", cards(2)).read_bytes(), length=False)}) as server:
        assert seconds_in(server.url, until=4) == [0, 1] and len(server.requests) == 1
        with pytest.warns(VideoWarning, match="reconnecting"):
            memory = Memory(64, "fifo").watch(Source(server.url, live=True), until=4)
    assert len(server.requests) > 2 and memory.newest.clock


def test_a_file_on_the_web_at_its_own_pace_is_played_once(tmp_path):
    with web_server({"/": file(write_video(tmp_path / "a.ts", cards(2)).read_bytes())}) as server:
        assert seconds_in(Source(server.url, realtime=True), until=5) == [0, 1]


def test_a_download_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(web_feeds, "MAX_DOWNLOAD_BYTES", 1000)
    data = (INPUTS / "sources/motion_photo_export.mp4").read_bytes()[:32]
    data = data[: int.from_bytes(data[:4])] + b"\0\1\0\0mdat" + bytes(5000)
    with web_server({"/a": file(data), "/b": file(data, length=False)}) as server:
        for path in "ab":
            with pytest.raises(VideoError, match=r"cannot seek.*download the file first"):
                Source(f"{server.url}/{path}")


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (file(b"<!DOCTYPE html><title>Log in</title>"), "a web page, not a video"),
        (file(b""), "sent nothing"),
        (status(401, WWW_Authenticate="Basic"), "asks for a login"),
        (status(403), "turned the request down .403"),
        (status(302, Location="/"), "turned the request down .302"),
        (lambda request: request.wfile.write(b"RTSP/1.0 400 Bad Request\r\n\r\n"), "did not answer in HTTP"),
        (
            file(
                f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nfile:{INPUTS}/clock_wraps.ts\n#EXT-X-ENDLIST\n".encode()
            ),
            "",
        ),
    ],
)
def test_what_is_no_video(route, cause):
    with web_server({"/": route}) as server, pytest.raises(VideoError, match=f"{server.host}.*{cause}"):
        Source(server.url)


def test_a_key_in_the_query_stays_out_of_the_log(caplog):
    with web_server({"/a": file(PLAIN, ranges=True)}) as server, caplog.at_level(logging.DEBUG):
        assert seconds_in(f"{server.url}/a?pwd=hunter2", until=2) == [0, 1]
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        "-hls_segment_type fmp4",
        "-hls_flags single_file",
        "-hls_segment_type fmp4 -hls_flags single_file",
        "-hls_enc 1 -hls_enc_key 0123456789abcdef",
    ],
)
@pytest.mark.parametrize("ranges", [True, False])
def test_kinds_of_playlist_behind_a_login_and_a_redirect(tool, tmp_path, options, ranges):
    write_video(tmp_path / "a.mp4", cards(6), options={"g": "10"})
    command = f"-v error -i a.mp4 -c copy -hls_time 2 -hls_playlist_type vod {options} video.m3u8"
    subprocess.run([tool("ffmpeg"), *command.split()], cwd=tmp_path, check=True)
    routes = {f"/moved/{path.name}": file(path.read_bytes(), ranges=ranges) for path in tmp_path.iterdir()}
    routes["/main"] = file(b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1000\nvideo.m3u8\n")
    routes["/video.m3u8"] = status(302, Location="/moved/video.m3u8")
    with web_server({path: behind_login(route, "me", "pw") for path, route in routes.items()}) as server:
        assert seconds_in(f"http://me:pw@{server.host}/main") == list(range(6))


def test_a_missing_segment_costs_only_itself():
    routes = {f"/{path.name}": file(path.read_bytes()) for path in (INPUTS / "hls_ad_break").iterdir()}
    del routes["/part1.ts"]
    with web_server(routes) as server, pytest.warns(VideoWarning, match="kept what could be read"):
        assert seconds_in(f"{server.url}/index.m3u8") == [*range(6), *range(12, 18)]


class WebcamOnMacOS:
    """Between two frames it raises EAGAIN, as AVFoundation may."""

    def __init__(self, container, frames):
        self._container, self._packets, self._frames = container, container.demux(), frames

    def __getattr__(self, name):
        return getattr(self._container, name)

    def demux(self):
        self._frames -= 1
        if self._frames >= 0:
            yield next(self._packets)
        raise av.error.BlockingIOError(11, "Resource temporarily unavailable")


def test_a_webcam_between_frames_is_not_lost_but_a_dead_one_is(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mkv", cards(6), options={"bf": "0"})
    working, dead = WebcamOnMacOS(av.open(path), frames=45), WebcamOnMacOS(av.open(path), frames=0)
    monkeypatch.setattr(av, "open", lambda *_, **__: working)
    assert seconds_in("webcam", until=4) == [0, 1, 2, 3]
    monkeypatch.setattr(av, "open", lambda *_, **__: dead)
    with pytest.raises(VideoError, match="timed out"):
        Source("webcam", timeout=0.3)


def test_a_live_mp4_is_opened_afresh_before_its_index_grows_large(monkeypatch, tmp_path):
    options = {"options": {"g": "5", "bf": "0"}, "container_options": {"movflags": "empty_moov+frag_every_frame"}}
    endless = file(write_video(tmp_path / "a.mp4", cards(9), **options).read_bytes(), length=False, seconds=9)
    monkeypatch.setattr(container, "_MOST_LIVE_MP4_PACKETS", 15)
    with web_server({"/": endless}) as server:
        memory = Memory(64, "fifo").watch(Source(server.url, live=True), until=4)
    assert len(server.requests) >= 2 and memory.seen >= 3 and memory.health.outages == 0
