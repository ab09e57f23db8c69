import importlib.util
import json
import os
import shutil

import pytest
from support.cards import INPUTS, cards, read_second, write_video

from svmem import Memory
from svmem.lab import batch
from svmem.lab.workers import IN_PROCESS
from svmem.memory.contents import Contents
from svmem.sources.listing import list_videos


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "videos/day 2").mkdir(parents=True)
    write_video(tmp_path / "videos/a.mp4", cards(5))
    write_video(tmp_path / "videos/a.mkv", cards(4, first=10))
    write_video(tmp_path / "videos/day 2/É.MOV", cards(3, first=20))
    return tmp_path / "videos"


def run(videos, capacity=64, overwrite=False):
    job = batch.Batch(videos, videos.parent / "out", Memory(capacity, "fifo").settings, "cpu", overwrite)
    found, _ = list_videos(videos, job.output)
    return {video.name: outcome for video, outcome in batch.watch_all(job, found, IN_PROCESS)}


def seconds(folder):
    return [read_second(frame.image) for frame in Memory.load(folder).frames]


def test_a_bad_video_stops_nothing_and_a_rerun_does_only_what_is_left(svmem, videos, tmp_path):
    (videos / "0-broken.mp4").write_text("not a video")
    (videos / "notes.txt").touch()
    first = svmem("batch", "videos", "-o", "out", "-k", 3, expect=1)
    assert "0-broken.mp4 is incomplete or not a readable video" in first.stderr and "notes.txt" in first.stderr
    assert "3 watched, 0 done before, 1 failed" in first.stdout
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.mkv", "a.mp4", "day 2"]
    Memory(3, archive=0).watch(videos / "a.mp4").save(tmp_path / "alone")
    assert (tmp_path / "out/a.mp4/memory.json").read_text() == (tmp_path / "alone/memory.json").read_text()

    written = (tmp_path / "out/a.mp4/memory.json").stat().st_mtime_ns
    write_video(videos / "0-broken.mp4", cards(2))
    listed = json.loads(svmem("batch", "videos", "-o", "out", "-k", 3, "--json").stdout)["videos"]
    assert [(one["status"], one["seen"]) for one in listed] == [("watched", 2), *(("skipped", n) for n in (4, 5, 3))]
    assert seconds(listed[-1]["memory"]) == [20, 21, 22]
    assert (tmp_path / "out/a.mp4/memory.json").stat().st_mtime_ns == written


def test_a_stopped_video_is_not_taken_for_finished_and_goes_on(videos, tmp_path, monkeypatch):
    step, stepped = Contents.step, []

    def stopping(contents, sample, encoding):
        stepped.append(sample.frame.time)
        if len(stepped) == 3:
            raise KeyboardInterrupt
        return step(contents, sample, encoding)

    monkeypatch.setattr(Contents, "step", stopping)
    with pytest.raises(KeyboardInterrupt):
        run(videos)
    assert not (tmp_path / "out/a.mkv").exists()
    assert run(videos)["a.mkv"].status == "watched"
    assert stepped[:5] == [0, 1, 2, 2, 3] and seconds(tmp_path / "out/a.mkv") == [10, 11, 12, 13]
    assert not list((tmp_path / "out").glob(".*"))


@pytest.mark.long
def test_a_memory_of_something_else_is_replaced_only_on_request(videos, tmp_path):
    run(videos)
    write_video(videos / "a.mp4", cards(2, first=50))
    assert "of another video" in run(videos)["a.mp4"].error
    assert "capacity is 64, not 2" in run(videos, capacity=2)["a.mkv"].error
    assert seconds(tmp_path / "out/a.mp4") == [0, 1, 2, 3, 4]
    run(videos, overwrite=True)
    assert seconds(tmp_path / "out/a.mp4") == [50, 51]


@pytest.mark.long
def test_a_recording_that_has_grown_is_brought_up_to_date(videos, tmp_path):
    recording = (INPUTS / "starts_at_one_hour.ts").read_bytes()
    (videos / "b.ts").write_bytes(recording[: 188 * 150])
    assert run(videos)["b.ts"].seen < 20
    (videos / "b.ts").write_bytes(recording)
    assert [run(videos)["b.ts"].status for _ in range(2)] == ["watched", "skipped"]
    assert seconds(tmp_path / "out/b.ts") == list(range(20))


@pytest.mark.long
def test_what_counts_as_a_video(videos):
    shutil.copytree(INPUTS / "hls_ad_break", videos / "hls")
    (videos / "._a.mp4").touch()
    (videos / "day 2/up").symlink_to(videos)
    (videos / "again").symlink_to(videos / "day 2")
    (videos / "gone.mp4").symlink_to("nowhere")
    os.mkfifo(videos / "pipe.mp4")
    outcomes = run(videos)
    assert list(outcomes) == ["a.mkv", "a.mp4", "É.MOV", "gone.mp4", "index.m3u8", "pipe.mp4"]
    assert "does not exist" in outcomes["gone.mp4"].error and "pipe" in outcomes["pipe.mp4"].error


NEEDS_RAY = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs Ray")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["videos/a.mp4", "-o", "out"], "is not a folder"),
        (["videos", "-o", "videos"], "must be another folder"),
        pytest.param(["videos", "-o", "out", "--ray", "user:secret@127.0.0.1:1"], "HOST:PORT", marks=NEEDS_RAY),
    ],
)
def test_bad_arguments(svmem, videos, tmp_path, arguments, cause):
    errors = svmem("batch", *arguments, expect=1).stderr
    assert cause in errors and "secret" not in errors
    assert not (tmp_path / "out").exists()
