"""The system's clock is set while svmem runs."""

import json
import threading
import time
from pathlib import Path

import pytest
from support.cameras import wait_until
from support.cards import card, cards, write_video
from support.serving import serving

from svmem import Memory, Recorder, Source
from svmem.frame import encode_jpeg

HOUR, DAY = 3600, 86400


@pytest.fixture
def skew(tmp_path, monkeypatch):
    """Sets the clock off by some seconds, here and in a process that is given `skew.env`."""
    true_time, file = time.time, tmp_path / "skew"

    def set_to(seconds):
        file.with_suffix(".new").write_text(str(seconds))
        file.with_suffix(".new").replace(file)
        monkeypatch.setattr(time, "time", lambda: true_time() + seconds)

    set_to(0)
    skewed = Path(__file__).parents[1] / "support/skewed"
    set_to.env = {"SKEW_FILE": str(file), "PYTHONPATH": str(skewed)}
    return set_to


def push_live(client, count):
    for _ in range(count):
        time.sleep(0.25)
        assert client.post("/streams/door/frames", content=encode_jpeg(card(0))).json()["sampled"]
    return client.get("/streams/door").json()


def test_pushes_go_on_when_the_clock_steps_back(skew):
    with serving("--selector", "fifo", "--fps", 5, env=skew.env) as client:
        before = push_live(client, 2)["newest"]
        skew(-HOUR)
        after = push_live(client, 2)["newest"]
        skew(0)
        last = push_live(client, 1)["newest"]
    assert before["time"] < after["time"] < last["time"] < 30
    assert after["clock"] - before["clock"] == pytest.approx(-HOUR, abs=30)


def test_a_clock_that_is_days_ahead_for_a_moment_deletes_nothing(skew, tmp_path):
    with serving("--selector", "fifo", "--fps", 5, "--horizon", "48h", "-o", tmp_path / "s", env=skew.env) as client:
        push_live(client, 3)
        skew(3 * DAY)
        time.sleep(2)
        push_live(client, 1)
        skew(0)
        assert len(push_live(client, 1)["frames"]) == 5
    assert len(Memory.load(tmp_path / "s/door").frames) == 5


@pytest.mark.parametrize("seconds", [-HOUR, 3 * DAY])
def test_a_camera_keeps_its_own_pace(skew, tmp_path, seconds):
    steps = iter([0, 0, seconds, seconds, *[0] * 20])
    camera = Source(write_video(tmp_path / "a.mp4", cards(2)), realtime=True)
    memory = Memory(16, "fifo", horizon=2 * DAY).watch(camera, fps=5, on_frame=lambda frame: skew(next(steps)))
    assert [frame.time for frame in memory.frames] == pytest.approx([number / 5 for number in range(10)])
    assert memory.newest.clock == pytest.approx(time.time(), abs=5)


def test_a_frame_taken_by_a_slow_clock_is_not_old_at_the_next_start(skew, tmp_path):
    memory = Memory(4, "fifo", horizon=2 * DAY)
    with Recorder(memory, tmp_path / "out"):
        skew(-3 * DAY)
        memory.add(card(0), 0, clock=time.time())
        skew(0)
    assert len(Memory.load(tmp_path / "out").frames) == 1


def saved_with_a_horizon(folder):
    memory = Memory(4, "fifo", horizon=2 * DAY)
    memory.add(card(0), 0, clock=time.time())
    memory.save(folder)


def test_a_start_within_such_a_moment_deletes_nothing(skew, tmp_path):
    saved_with_a_horizon(tmp_path / "s/door")
    skew(3 * DAY)
    threading.Timer(2.5, skew, [0]).start()
    with serving("--selector", "fifo", "-o", tmp_path / "s", env=skew.env):
        pass
    time.sleep(2.5)
    assert len(Memory.load(tmp_path / "s/door").frames) == 1


def test_days_that_really_pass_between_runs_count_unless_the_horizon_is_lifted(skew, tmp_path, svmem):
    for name in ("kept", "s/door"):
        saved_with_a_horizon(tmp_path / name)
    skew(3 * DAY)
    with serving("--selector", "fifo", "-o", tmp_path / "s", env=skew.env):
        wait_until(lambda: not list(tmp_path.glob("s/door/frames/*")))
    more = write_video(tmp_path / "a.mp4", cards(1))
    lifted = svmem("watch", more, "-o", "kept", "--resume", "--horizon", "none", "--json", env=skew.env)
    assert len(json.loads(lifted.stdout)["frames"]) == 2
