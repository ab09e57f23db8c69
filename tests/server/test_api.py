import io
import json
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from fastapi import Request, Response
from jsonschema import validate
from PIL import Image
from support.cameras import PASSWORD, USER, mjpeg_camera, wait_until
from support.cards import INPUTS, card, read_second
from support.models import SMALL_MODEL
from support.servers import completion, free_port, scripted_server
from support.serving import FIFO, push, serving

from svmem import Memory
from svmem.frame import encode_jpeg
from svmem.lab.sample_video import gate_sign
from svmem.server.sessions import Sessions


@pytest.fixture(scope="module")
def client():
    with serving(*FIFO) as client:
        push(client, "cam", 0)
        yield client


@pytest.mark.plain
def test_an_openai_client_talks_to_a_camera():
    with serving("--model", SMALL_MODEL) as client:
        client.post("/streams/door/frames?time=0", content=encode_jpeg(gate_sign("64", (320, 180))))
        chat = openai.OpenAI(base_url=str(client.base_url.join("/v1")), api_key="unused", max_retries=0)
        assert [model.id for model in chat.models.list()] == ["door"]
        request = {"model": "door", "messages": [{"role": "user", "content": "What is the gate number?"}]}
        pieces = [chunk.choices[0].delta.content for chunk in chat.chat.completions.create(**request, stream=True)]
        assert "64" in "".join(filter(None, pieces)) and len(pieces) > 3
        # The prompt has the present time, so two answers may differ. A response has both its pieces and its whole.
        with chat.responses.stream(model="door", input=request["messages"]) as stream:
            pieces = [event.delta for event in stream if event.type == "response.output_text.delta"]
            whole = stream.get_final_response()
        assert "64" in whole.output_text and "".join(pieces).strip() == whole.output_text and whole.usage.output_tokens
        with pytest.raises(openai.NotFoundError):
            chat.chat.completions.create(**request | {"model": "garden"})
        picture = {"type": "image_url", "image_url": {"url": str(client.base_url)}}
        with pytest.raises(openai.BadRequestError, match="only text"):
            chat.chat.completions.create(model="door", messages=[{"role": "user", "content": [picture]}])


def test_pushed_frames_are_served_saved_resumed_and_deleted(tmp_path):
    with serving(*FIFO, "-o", tmp_path) as client:
        for second in range(5):
            assert push(client, "glasses", second).json()["seen"] == second + 1
        assert push(client, "glasses", 2).status_code == 400
    assert Memory.load(tmp_path / "glasses").seen == 5
    (tmp_path / "glasses/notes.txt").write_text("mine")

    with serving("--selector", "coverage", "-o", tmp_path) as client:
        stream = client.get("/streams/glasses").json()
        pictures = [Image.open(io.BytesIO(client.get(frame["url"]).content)) for frame in stream["frames"]]
        assert list(map(read_second, pictures)) == [2, 3, 4]
        assert 'svmem_frames_seen_total{stream="glasses"} 5.0' in client.get("/metrics").text
        assert client.delete("/streams/glasses").status_code == 204
        assert client.get(stream["frames"][0]["url"]).status_code == 404
    assert [path.name for path in tmp_path.rglob("*")] == ["glasses", "notes.txt"]


def test_live_pushes_are_sampled_and_carry_a_clock(client):
    replies = [client.post("/streams/phone/frames", content=encode_jpeg(card(0))).json() for _ in range(6)]
    stream = client.get("/streams/phone").json()
    assert replies[0]["sampled"] and stream["seen"] < 6
    assert (stream["state"], stream["fades"]) == ("watching", True) and stream["newest"]["clock"]


def test_events_follow_the_memory_until_it_is_deleted(client):
    push(client, "robot", 0)
    with client.stream("GET", "/streams/robot/events") as response:
        events = (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))
        assert next(events)["seen"] == 1
        push(client, "robot", 7)
        assert [frame["time"] for frame in next(events)["frames"]] == [0, 7]
        client.delete("/streams/robot")
        assert list(events) == []


def test_questions_use_a_snapshot_never_stall_watching_and_overflow_with_429():
    release = threading.Event()
    with (
        scripted_server(lambda body: release.wait(60) and completion("Yes")) as (url, requests),
        serving(*FIFO, "--base-url", url) as client,
        ThreadPoolExecutor(9) as pool,
    ):
        push(client, "cam", 0)

        def ask():
            return client.post("/streams/cam/ask", json={"question": "Why?"})

        asked = [pool.submit(ask)]
        wait_until(lambda: requests)
        asked += [pool.submit(ask) for _ in range(8)]
        wait_until(lambda: "svmem_questions_waiting 8.0" in client.get("/metrics").text)
        assert ask().status_code == 429
        assert push(client, "cam", 1).json()["seen"] == 2
        release.set()
        assert [[frame["time"] for frame in one.result().json()["frames"]] for one in asked] == [[0]] * 9


def test_streams_from_a_file_and_the_command_line_keep_their_passwords(tmp_path):
    with mjpeg_camera() as port:
        (tmp_path / "s.toml").write_text(
            f'[streams.porch]\nsource = "http://{USER}@127.0.0.1:{port}/v"\npassword_env = "PORCH"\ncapacity = 2\n'
            f'[streams.down]\nsource = "rtsp://{USER}:p@ss@127.0.0.1:{free_port()}/v"\n'
        )
        arguments = ["--config", tmp_path / "s.toml", INPUTS / "plain_2997.mp4", "-o", tmp_path / "out"]
        with serving(*FIFO, *arguments, env={"PORCH": PASSWORD}) as client:
            expected = {"porch": "watching", "down": "reconnecting", "plain_2997": "ended"}
            wait_until(lambda: {one["name"]: one["state"] for one in client.get("/streams").json()} == expected)
            assert client.get("/health").json() == {"status": "degraded"}
            assert push(client, "porch", 99).status_code == 409
            shown = client.get("/streams").text + client.get("/metrics").text
    shown += client.log + (tmp_path / "out/porch/memory.json").read_text()
    assert "unreachable" in shown and "p@ss" not in shown and "p%40ss" not in shown


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_web_sites_can_neither_read_nor_post(client, headers):
    assert client.get("/streams/cam/newest.jpg", headers=headers).status_code == 403
    assert push(client, "cam", 50, headers=headers).status_code == 403


@pytest.mark.parametrize("name", ["%2e%2e", "..%2fx", "a.b", "a%5Cb", "a%0A", "x" * 65, "CAM"])
def test_bad_names_make_no_stream(client, name):
    before = client.get("/v1/models").json()
    assert push(client, name, 0).status_code in (400, 404, 409)
    assert client.get("/v1/models").json() == before


def test_limits(client):
    def status(content):
        return client.post("/streams/new/frames", content=content).status_code

    assert status(b"not a picture") == status(encode_jpeg(card(0))[:2000]) == 400
    assert status(bytes(11 << 20)) == status(iter([bytes(1 << 20)] * 11)) == 413
    assert status(encode_jpeg(Image.new("L", (6000, 5000)))) == 413
    assert client.get("/streams/new").status_code == 404
    assert "8,000" in client.post("/streams/cam/ask", json={"question": "?" * 8001}).json()["error"]["message"]
    assert client.post("/streams/cam/ask", json={"question": "?", "source": "x"}).status_code == 422


def test_the_description_has_the_token_and_the_real_form_of_an_error(client):
    description = client.get("/openapi.json").json()
    for operation in (one for path in description["paths"].values() for one in path.values()):
        assert "422" not in operation["responses"] and operation["security"]
        schema = operation["responses"]["default"]["content"]["application/json"]["schema"]
    validate(client.get("/streams/none").json(), schema | {"components": description["components"]})


def test_the_number_of_streams_is_limited():
    with serving(*FIFO) as client:
        assert [push(client, f"s{number}", 0).status_code for number in range(65)] == [200] * 64 + [409]


def test_another_address_needs_a_token(svmem):
    assert "SVMEM_TOKEN" in svmem("serve", "--host", "0.0.0.0", expect=1).stderr


def test_a_token_over_tls(tmp_path, tool):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=svmem -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([tool("openssl"), *request.split(), "-out", certificate, "-keyout", key], check=True)
    options = {"env": {"SVMEM_TOKEN": "open-sesame"}, "verify": ssl.create_default_context(cafile=certificate)}
    with serving(*FIFO, "--tls-cert", certificate, "--tls-key", key, **options) as client:
        assert client.base_url.scheme == "https"
        assert [client.get(path).status_code for path in ("/", "/health", "/streams", "/metrics")] == [
            200,
            200,
            401,
            401,
        ]
        assert client.post("/session", headers={"Authorization": "Bearer wrong"}).status_code == 401
        session = client.post("/session", headers={"Authorization": "Bearer open-sesame"})
        assert [client.get("/streams").status_code, client.post("/session").status_code] == [200, 401]
        [(name, cookie)] = client.cookies.items()
        assert client.get("/streams", headers={"Cookie": f"{name}=9{cookie}"}).status_code == 401
    assert "open-sesame" not in client.log + str(session.headers)


def test_a_cookie_ends_on_the_server_too(monkeypatch):
    sessions, response, scope = Sessions("token"), Response(), {"type": "http", "scheme": "http", "headers": []}
    sessions.open(Request(scope), response)
    returning = Request(scope | {"headers": [(b"cookie", response.headers["set-cookie"].split(";")[0].encode())]})
    assert sessions.admits(returning) and not Sessions("another").admits(returning)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 31 * 86400)
    assert not sessions.admits(returning)


def test_a_stop_that_comes_while_it_starts_is_not_lost():
    for _ in range(3):
        with serving("--selector", "fifo", env={"SVMEM_TOKEN": "slow to hash"}) as client:
            pass
        assert client.log.count("\n") == 1
