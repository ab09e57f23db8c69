"""A stream keeps its frames and its settings, and says when it has failed."""

import time

import pytest
from support.cameras import wait_until
from support.cards import INPUTS, card
from support.faulty_selectors import IMPORTABLE
from support.serving import push, serving

from svmem import Memory
from svmem.frame import encode_jpeg

PLAIN = INPUTS / "plain_2997.mp4"
FIFO = ("--selector", "fifo")


def state(client, name):
    return client.get(f"/streams/{name}").json()["state"], client.get("/health").json()["status"]


def test_the_defaults_leave_saved_memories_that_were_not_named_alone(tmp_path):
    def files():
        return {path: path.read_bytes() for path in tmp_path.glob("[abc]/**/*") if path.is_file()}

    for name in ("a", "b", "c", "named"):
        Memory(8, "coverage").watch(PLAIN).save(tmp_path / name)
    before = files()
    with serving("-o", tmp_path, "--horizon", "10s", "--fade", f"named={PLAIN}") as client:
        time.sleep(1.5)
        assert [stream["horizon"] for stream in client.get("/streams").json()] == [10, None, None, None]
    assert files() == before and len(Memory.load(tmp_path / "named").frames) < 8


def test_a_configured_stream_has_its_settings_again_after_it_was_deleted(tmp_path):
    (config := tmp_path / "s.toml").write_text('[streams.glasses]\ncapacity = 32\nhorizon = "48h"\n')
    for second in (0, 5):
        with serving(*FIFO, "--config", config, "-o", tmp_path / "s", f"clip={PLAIN}") as client:
            push(client, "glasses", second)
            for name in ("glasses", "clip"):
                assert client.delete(f"/streams/{name}").status_code == 204
            assert [push(client, name, 1).status_code for name in ("Glasses", "glasses", "clip")] == [409, 200, 409]
            stream = client.get("/streams/glasses").json()
            assert (stream["capacity"], stream["horizon"], stream["seen"]) == (32, 48 * 3600, 1)


def test_a_watcher_whose_selector_raises_has_failed(tmp_path):
    arguments = ["--selector", "support.faulty_selectors:Raising", "-k", 2, "-o", tmp_path, f"clip={PLAIN}"]
    with serving(*arguments, env=IMPORTABLE) as client:
        wait_until(lambda: state(client, "clip")[0] not in ("connecting", "watching"))
        assert state(client, "clip") == ("failed", "degraded")
        assert "ZeroDivisionError" in client.get("/streams/clip").json()["problem"]
    assert Memory.load(tmp_path / "clip").seen == 2


def test_a_pushed_stream_has_failed_for_as_long_as_its_selector_raises():
    with serving("--selector", "support.faulty_selectors:Raising", "-k", 1, env=IMPORTABLE) as client:
        assert [push(client, "cam", 0).status_code for _ in range(2)] == [200, 400]
        assert state(client, "cam") == ("watching", "ok")
        refused = push(client, "cam", 1)
        assert refused.status_code == 500 and "ZeroDivisionError" in refused.json()["error"]["message"]
        assert state(client, "cam") == ("failed", "degraded")
        push(client, "cam", 100)
        assert state(client, "cam") == ("watching", "ok")


def test_a_stream_that_cannot_be_saved_has_failed(tmp_path):
    with serving("--selector", "support.faulty_selectors:Unsavable", "-o", tmp_path, env=IMPORTABLE) as client:
        push(client, "cam", 0)
        wait_until(lambda: state(client, "cam") == ("failed", "degraded"), 15)
        assert client.delete("/streams/cam").status_code == 204


def test_minus_zero_is_zero(tmp_path):
    with serving(*FIFO, "-o", tmp_path) as client:
        client.post("/streams/cam/frames?time=-0.0", content=encode_jpeg(card(0)))
        wait_until((tmp_path / "cam/memory.json").exists, 15)
        push(client, "cam", 1)
        assert state(client, "cam") == ("watching", "ok")
    assert [str(frame.time) for frame in Memory.load(tmp_path / "cam").frames] == ["0.0", "1.0"]


def test_frames_with_their_own_times_expire_while_the_stream_is_idle(tmp_path):
    with serving(*FIFO, "--horizon", 6, "-o", tmp_path) as client:
        for second in (100, 101):
            push(client, "cam", second)
        wait_until(lambda: list(tmp_path.glob("cam/frames/*.jpg")))
        wait_until(lambda: not list(tmp_path.glob("cam/frames/*.jpg")), 20)
        assert client.get("/streams/cam/newest.jpg").status_code == 404
        assert push(client, "cam", 102).json()["kept"]


@pytest.mark.parametrize("given", [{"time": 3}, {}])
def test_a_pushed_frame_keeps_the_clock_time_that_it_is_given(tmp_path, given):
    with serving(*FIFO, "--horizon", "1h", "-o", tmp_path) as client:
        statuses = [
            client.post(
                "/streams/cam/frames", content=encode_jpeg(card(0)), params=given | {"clock": clock}
            ).status_code
            for clock in ("noon", 1.7e12, 1.7e9)
        ]
    assert statuses == [422, 422, 200]
    assert [frame.clock for frame in Memory.load(tmp_path / "cam").frames] == [1.7e9]
