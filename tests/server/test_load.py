"""No client, whether gone, silent or greedy, spoils the server for the others."""

import io
import itertools
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from PIL import Image
from support.cameras import wait_until
from support.cards import card, is_upright
from support.servers import completion, scripted_server
from support.serving import FIFO, push, serving

from svmem.frame import encode_jpeg

CHAT = {"model": "cam", "messages": [{"role": "user", "content": "Why?"}]}
QUESTIONS = [
    ("/streams/cam/ask", {"question": "Why?"}),
    ("/v1/chat/completions", CHAT),
    ("/v1/chat/completions", CHAT | {"stream": True}),
]


def connect(client):
    return socket.create_connection(("127.0.0.1", client.base_url.port))


def send(client, path, document):
    body = json.dumps(document)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    (connection := connect(client)).sendall(f"{head}\r\n\r\n{body}".encode())
    return connection


def is_waiting(client, count):
    return f"svmem_questions_waiting {count}.0" in client.get("/metrics").text


def ask(client, name="cam"):
    return client.post(f"/streams/{name}/ask", json={"question": "Why?"})


def peak_megabytes(client):
    if not (status := Path(f"/proc/{client.pid}/status")).exists():
        pytest.skip("needs Linux, to read a process's peak memory")
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1000


@pytest.fixture
def held_up():
    """A server whose model has one question, and answers once it is released."""
    release = threading.Event()
    with (
        scripted_server(lambda body: release.wait(60) and completion("Yes")) as (url, requests),
        serving(*FIFO, "--base-url", url) as client,
        ThreadPoolExecutor(3) as pool,
    ):
        push(client, "cam", 0), push(client, "other", 0)
        pool.submit(ask, client, "other")
        wait_until(lambda: requests)
        yield client, pool, requests, release
        release.set()


def test_questions_leave_the_queue_with_their_clients(held_up):
    client, _, requests, release = held_up
    with ExitStack() as connections:
        for path, document in itertools.islice(itertools.cycle(QUESTIONS), 8):
            connections.enter_context(send(client, path, document))
        wait_until(lambda: is_waiting(client, 8))
    wait_until(lambda: is_waiting(client, 0), 10)
    release.set()
    assert (ask(client).status_code, len(requests)) == (200, 2)


def test_a_deleted_streams_frames_go_to_no_model(held_up):
    client, pool, requests, release = held_up
    asked = pool.submit(ask, client)
    wait_until(lambda: is_waiting(client, 1))
    client.delete("/streams/cam")
    assert asked.result(10).status_code == 404
    release.set()
    assert (ask(client, "other").status_code, len(requests)) == (200, 2)


@pytest.mark.parametrize(("path", "document"), QUESTIONS)
def test_an_answer_that_nobody_waits_for_is_stopped(path, document):
    def endless():
        for _ in range(600):
            time.sleep(0.05)
            yield {"choices": [{"delta": {"content": "on "}}]}

    replies = iter([(200, endless()), completion("Yes")])
    with scripted_server(lambda body: next(replies)) as (url, requests), serving(*FIFO, "--base-url", url) as client:
        push(client, "cam", 0)
        with send(client, path, document):
            wait_until(lambda: requests)
            time.sleep(0.3)
        assert client.post("/streams/cam/ask", json={"question": "Why?"}, timeout=15).json()["answer"] == "Yes"


def test_a_hung_model_is_waited_for_once():
    with (
        scripted_server(lambda body: time.sleep(2) or completion("Late")) as (url, requests),
        serving(*FIFO, "--base-url", url, "--timeout", 0.5) as client,
    ):
        push(client, "cam", 0)
        assert (ask(client).status_code, len(requests)) == (502, 1)


@pytest.mark.parametrize(
    "sent",
    [b"", b"GET / HTT", b"POST /streams/cam/frames HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\nx"],
    ids=["nothing", "half a head", "half a body"],
)
def test_strangers_that_stall_keep_nobody_out(sent):
    with serving(*FIFO, env={"SVMEM_TOKEN": "open-sesame"}) as client, ExitStack() as connections:
        client.headers["Authorization"] = "Bearer open-sesame"
        push(client, "cam", 0)
        with client.stream("GET", "/streams/cam/events") as response:
            events = (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))
            assert next(events)["seen"] == 1
            for _ in range(400):
                connections.enter_context(connect(client)).sendall(sent)
            assert push(client, "cam", 1).status_code == 200
            assert next(events)["seen"] == 2


def test_a_body_of_many_small_parts_costs_little():
    with serving(*FIFO) as client:
        push(client, "cam", 0)
        before = peak_megabytes(client)
        for count, status in ((1_000_000, 413), (45_000, 422)):
            for path, document in (
                ("/v1/chat/completions", CHAT | {"messages": [{}] * count}),
                ("/v1/chat/completions", CHAT | {"messages": [{"role": "user", "content": [{}] * count}]}),
                ("/streams/cam/ask", dict.fromkeys(range(min(count, 200_000)), 0)),
            ):
                assert client.post(path, json=document).status_code == status
        assert peak_megabytes(client) - before < 100


@pytest.mark.parametrize(("progressive", "most_megabytes"), [(False, 350), (True, 600)])
def test_large_pictures_pushed_at_once_cost_little(progressive, most_megabytes):
    card(0, (6100, 4090)).save(picture := io.BytesIO(), "JPEG", subsampling="4:4:4", progressive=progressive)
    with serving(*FIFO) as client, ThreadPoolExecutor(8) as pool:
        before = peak_megabytes(client)
        pushes = pool.map(lambda n: client.post(f"/streams/s{n}/frames", content=picture.getvalue()), range(8))
        assert [response.status_code for response in pushes] == [200] * 8
        assert peak_megabytes(client) - before < most_megabytes
        assert Image.open(io.BytesIO(client.get("/streams/s0/newest.jpg").content)).width == 1920


def test_uploads_are_limited_in_all():
    head = b"POST /streams/cam/frames HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10000001\r\n\r\n"
    with serving(*FIFO) as client:
        with ExitStack() as connections:
            for _ in range(20):
                connections.enter_context(connect(client)).sendall(head + bytes(10_000_000))
            wait_until(lambda: client.post("/streams/cam/frames", content=bytes(10_000_000)).status_code == 429, 10)
        wait_until(lambda: push(client, "cam", 0).status_code == 200)


def test_bad_exif_and_half_characters_get_real_replies():
    turned = Image.Exif()
    turned[0x0112] = 3
    mistyped = b"Exif\0\0II*\0\x08\0\0\0\x02\0\x12\x01\x03\0\x01\0\0\0\x03\0\0\0\x1a\x01\x02\0\x02\0\0\0x\0\0\0\0\0\0\0"
    replies = iter([completion("Yes \ud83d"), completion("Yes \ud83d"), (400, {"error": {"message": "No \ud83d"}})])
    with scripted_server(lambda body: next(replies)) as (url, _), serving(*FIFO, "--base-url", url) as client:
        upside_down = card(0, (4000, 2250)).rotate(180)
        for second, exif in enumerate([turned.tobytes(), mistyped]):
            upside_down.save(picture := io.BytesIO(), "JPEG", exif=exif)
            assert client.post(f"/streams/cam/frames?time={second}", content=picture.getvalue()).status_code == 200
            assert is_upright(Image.open(io.BytesIO(client.get("/streams/cam/newest.jpg").content)))
        garbled = encode_jpeg(card(0)).replace(b"\xff\xdb", b"\xff\xe1\0\x10Exif\0\0XX*\0\xff\xff\xff\xff\xff\xdb", 1)
        assert client.post("/streams/cam/frames?time=2", content=garbled).status_code == 200

        assert ask(client).json()["answer"] == "Yes \ufffd"
        assert client.post("/v1/chat/completions", json=CHAT).json()["choices"][0]["message"]["content"] == "Yes \ufffd"
        assert "No \ufffd" in ask(client).json()["error"]["message"]


def test_replies_are_not_held_back_for_an_acknowledgement(tmp_path):
    hook = "import socket\nset_option = socket.socket.setsockopt\n"
    hook += "socket.socket.setsockopt = lambda s, *a: print('option', *a, flush=True) or set_option(s, *a)\n"
    (tmp_path / "sitecustomize.py").write_text(hook)
    with serving(*FIFO, env={"PYTHONPATH": str(tmp_path)}) as client:
        client.get("/health")
    assert f"option {socket.IPPROTO_TCP} {socket.TCP_NODELAY} 1" in client.log
