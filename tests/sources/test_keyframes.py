import json

import pytest
from support.cards import INPUTS, cards, read_second, write_video

from svmem import Memory, Source
from svmem.sources.decoder import Decoder

pytestmark = pytest.mark.filterwarnings("error")
EVERY_3_S = "keyint=30:min-keyint=30:scenecut=0"


def seen(path, **options):
    frames = Memory(64, "fifo", archive=0).watch(Source(path, keyframes=True), **options).frames
    assert [read_second(frame.image) for frame in frames] == [int(frame.time) for frame in frames]
    return [frame.time for frame in frames]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("closed.mp4", "libx264", {"x264-params": EVERY_3_S}),
        ("open.ts", "libx264", {"x264-params": f"{EVERY_3_S}:open-gop=1"}),
        ("open.mkv", "libx265", {"x265-params": f"{EVERY_3_S}:log-level=none"}),
        ("vp9.webm", "libvpx-vp9", {"g": "30", "keyint_min": "30", "deadline": "realtime"}),
    ],
)
def test_only_keyframes_are_decoded_and_have_their_true_times(tmp_path, monkeypatch, name, codec, options):
    video, packets, decode = write_video(tmp_path / name, cards(11), codec=codec, options=options), [], Decoder._decode
    monkeypatch.setattr(Decoder, "_decode", lambda *given: packets.append(given[1]) or decode(*given))
    assert seen(video) == pytest.approx([0, 3, 6, 9])
    assert sum(packet is not None for packet in packets) < 10


def test_keyframes_that_come_faster_than_samples_and_a_slow_refresh(tmp_path):
    assert seen(write_video(tmp_path / "intra.mp4", cards(4), options={"g": "1"})) == pytest.approx([0, 1, 2, 3])
    refresh = {"x264-params": f"{EVERY_3_S}:intra-refresh=1:bframes=0"}
    assert seen(write_video(tmp_path / "refresh.ts", cards(11), options=refresh))[-1] >= 9


def test_the_command_resumes_and_a_saved_memory_refuses_it(svmem, tmp_path):
    write_video(tmp_path / "a.mp4", cards(11), options={"x264-params": EVERY_3_S})
    command = ("watch", "a.mp4", "-o", "out", "--keyframes", "--selector", "fifo", "--resume", "--json")
    svmem(*command, "--until", 5)
    assert [frame["time"] for frame in json.loads(svmem(*command).stdout)["frames"]] == [0, 3, 6, 9]
    assert "needs the video" in svmem("ask", "out", "Why?", "--keyframes", expect=1).stderr


@pytest.mark.parametrize("name", ["plain_2997.mp4", "starts_at_one_hour.ts", "av1_download.mp4"])
def test_real_files(name):
    assert seen(INPUTS / name)[0] == 0
