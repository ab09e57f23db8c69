import base64
import io
import json
import threading
import time

import pytest
from PIL import Image
from support.cameras import wait_until
from support.cards import write_video
from support.matching import Parrot
from support.receivers import broker, webhook
from support.scenes import porch, visits_to_the_porch
from support.servers import completion, free_port, scripted_server
from support.serving import serving

from svmem import Memory
from svmem.errors import NotifyWarning
from svmem.frame import encode_jpeg
from svmem.service.notifying import outbox
from svmem.service.notifying.notifier import Notifier
from svmem.service.notifying.rules import Rule

pytestmark = pytest.mark.plain


def size_of(encoded):
    return Image.open(io.BytesIO(base64.b64decode(encoded))).size


def play(memory, *visitors):
    for second, picture in enumerate(visits_to_the_porch(*visitors), memory.seen):
        memory.add(picture, second)


def test_a_server_tells_each_rule_s_receivers_and_its_followers_while_others_hang_or_are_down(tmp_path, tool):
    release, verdicts = threading.Event(), iter(["Yes.", "No."])
    with (
        webhook() as (hook, posts),
        webhook(lambda _: release.wait(60) and 200) as (slow, _),
        broker(tool("mosquitto")) as (mqtt, messages),
        scripted_server(lambda _: completion(next(verdicts))) as (model, _),
    ):
        (tmp_path / "s.toml").write_text(f"""
            [[streams.door.notify]]
            to = ["{slow}", "json://user:hunter2@127.0.0.1:{free_port()}/hunter2", "env:HOOK", "{mqtt}/home/door"]
            [[streams.door.notify]]
            when = "a person"
            to = "{hook}/people"
            [[streams.door.notify]]
            when = "Is it furry?"
            to = "{hook}/furry"
            [[streams.door.notify]]
            quiet = "5m"
            to = "{hook}/seldom"
        """)
        options = ["--config", tmp_path / "s.toml", "--selector", "fifo", "--base-url", model, "-o", tmp_path / "out"]
        with serving(*options, archive=True, env={"HOOK": f"{hook}/all?key=hunter2"}) as client:
            with client.stream("GET", "/streams/door/event-log/follow") as response:
                followed = (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))
                for second, picture in enumerate(visits_to_the_porch("cat", "astronaut")):
                    client.post(f"/streams/door/frames?time={second}", content=encode_jpeg(picture)).raise_for_status()
                    if second == 6:
                        assert next(followed).items() >= {"start": 6, "ongoing": True}.items()
                ended = next(event for event in followed if event["start"] == 16 and not event["ongoing"])
            assert client.get("/streams/door/event-log?since=12").json() == [ended]
            assert Image.open(io.BytesIO(client.get(ended["url"]).content)).size == porch().size
            with client.stream("GET", "/streams/door/event-log/follow", headers={"Last-Event-ID": "6"}) as response:
                assert json.loads(next(one for one in response.iter_lines() if one.startswith("data"))[6:]) == ended
            wait_until(lambda: len(posts) == 5 and len(messages) == 4)
            state = client.get("/streams/door")
            assert "for door (JSON) failed" in state.json()["problem"] and state.json()["events"] == 2
            release.set()

    assert sorted((path, body["message"][29:]) for path, body, _ in posts) == [
        ("/all?key=hunter2", "00:06"),
        ("/all?key=hunter2", "00:16"),
        ("/furry", "00:06: Is it furry? (yes)"),
        ("/people", "00:16: a person"),
        ("/seldom", "00:06"),
    ]
    assert [topic for topic, *_ in messages] == ["home/door/picture", "home/door"] * 2
    assert json.loads(messages[3][1]).items() >= {"stream": "door", "start": 16}.items()
    assert size_of(messages[0][1]) == size_of(posts[0][1]["attachments"][0]["base64"]) == porch().size
    saved = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert "hunter2" not in client.log + state.text and b"hunter2" not in saved


def test_a_receiver_that_was_down_gets_its_notice_later_and_no_event_from_before(monkeypatch):
    monkeypatch.setattr(outbox, "_RETRY_SECONDS", (0.05, 0.05))
    statuses, memory = iter([503, 503, 200]), Memory(2, "fifo")
    play(memory, "cat")
    with webhook(lambda _: next(statuses)) as (hook, posts):
        notifier = Notifier("door", memory.contents, [Rule(to=hook)], Parrot)
        with pytest.warns(NotifyWarning, match="answered 503"), notifier:
            play(memory, "cat")
            wait_until(lambda: posts and not notifier.problem)
    assert [body["message"][-5:] for _, body, _ in posts] == ["00:19"]


def test_a_visit_is_told_while_it_lasts_and_also_if_it_cannot_be_checked():
    memory, rule = Memory(2, "fifo"), {"when": "is it a courier"}
    with webhook() as (hook, posts):
        notifier = Notifier("door", memory.contents, [Rule(to=hook, **rule)], lambda: Parrot("Perhaps"))
        with pytest.warns(NotifyWarning, match="neither yes nor no"), notifier:
            for second, picture in enumerate([porch()] * 6 + [porch("cat")]):
                memory.add(picture, second)
            wait_until(lambda: posts)
            time.sleep(0.3)
    assert memory.events[0].ongoing and [body["message"][-13:] for _, body, _ in posts] == ["(not checked)"]


def test_watch_sends_all_of_a_file_s_events_before_it_ends(svmem, tmp_path):
    write_video(tmp_path / "porch.mp4", visits_to_the_porch("cat", "cat", "cat")[:-5], fps=1)
    with webhook() as (hook, posts):
        svmem("watch", "porch.mp4", "--selector", "fifo", "--notify", hook)
    assert len(posts) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["watch", "absent.mp4", "--notify", "pigeon://hunter2@loft"], "address 1 for svmem is not one"),
        (["watch", "absent.mp4", "--notify", "env:UNSET_ADDRESS"], "UNSET_ADDRESS, which is not set"),
        (["serve", "--port", "0", "--archive", "0", "--notify", "json://127.0.0.1/hunter2"], "no archive"),
        (["serve", "--port", "0", "--config", "s.toml"], "streams.door.notify.0.too"),
    ],
)
def test_a_bad_rule_is_refused_at_the_start_without_its_address(svmem, tmp_path, arguments, cause):
    (tmp_path / "s.toml").write_text(
        '[[streams.door.notify]]\nto = "json://127.0.0.1"\ntoo = "json://hunter2@127.0.0.1"'
    )
    said = svmem(*arguments, expect=1).stderr
    assert cause in said and "hunter2" not in said
