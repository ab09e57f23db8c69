import base64
import io
import json
import time
import traceback

import pytest
from PIL import Image
from support.asking import put
from support.cards import card, read_second, write_video
from support.models import SMALL_MODEL
from support.servers import completion, free_port, scripted_server, transformers_server

from svmem import Frame, InputError, ModelError, load_model
from svmem.common.timecode import time_labels
from svmem.frame import StillPicture
from svmem.lab.sample_video import gate_sign

FRAMES = [Frame(time, StillPicture(card(time))) for time in (200, 0, 10, 50, 61)]


def ask(url, name="model", timeout=10, **options):
    return put(load_model(name, base_url=url, timeout=timeout), FRAMES, "Why?", **options)


def content_of(body):
    parts = body["messages"][0]["content"]
    urls = [part["image_url"]["url"] for part in parts[1::2]]
    images = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
    return [part["text"] for part in parts[::2]], images


@pytest.mark.torch
def test_a_real_server_reads_the_frames(tmp_path, svmem):
    write_video(tmp_path / "a.mp4", [gate_sign("29", (320, 180))] * 15)
    with transformers_server(SMALL_MODEL) as url:
        result = svmem("ask", "a.mp4", "What is the gate number?", "--base-url", url, "--model", SMALL_MODEL, "--json")
        model, pieces = load_model(SMALL_MODEL, base_url=url), []
        cut = put(model, FRAMES[:1], "Describe this in detail.", max_tokens=6, on_text=pieces.append)
    assert "29" in json.loads(result.stdout)["answer"]
    assert cut.cut and len(pieces) > 1 and "".join(pieces).strip() == cut.text


def test_frames_go_in_order_each_behind_its_time():
    with scripted_server(lambda body: completion(" Because. ")) as (url, requests):
        assert ask(url).text == "Because."
    texts, images = content_of(requests[0][1])
    assert [read_second(image) for image in images] == [0, 10, 50, 61, 200]
    assert [text[-6:-1] for text in texts[:-1]] == ["00:00", "00:10", "00:50", "01:01", "03:20"]
    assert texts[-1].strip() == "Why?"


def test_labels_tell_close_frames_apart():
    assert time_labels([1.001, 1.5, 2]) == ["00:01", "00:01.5", "00:02"]


def test_sheets_hold_every_frame():
    with scripted_server(lambda body: completion("Yes")) as (url, requests):
        assert len(ask(url, max_images=2).frames) == 5
    texts, sheets = content_of(requests[0][1])
    assert "00:00, 00:10," in texts[0] and "00:50, 01:01, 03:20," in texts[1]
    corners = [(0, 8, 34), (0, 336, 34), (1, 8, 34), (1, 336, 34), (1, 8, 248)]
    assert [read_second(sheets[n].crop((x, y, x + 320, y + 180))) for n, x, y in corners] == [0, 10, 50, 61, 200]


@pytest.mark.parametrize("key", [None, "svmem-secret"])
def test_only_svmems_own_key_is_sent(monkeypatch, key):
    for variable in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{variable}", "openai-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: openai-secret\nauthorization: Bearer openai-secret")
    monkeypatch.setenv("SVMEM_API_KEY", key or "")
    with scripted_server(lambda body: completion("Yes")) as (url, requests):
        ask(url)
    assert "openai-secret" not in str(requests[0][0])
    assert requests[0][0]["Authorization"] == (key and f"Bearer {key}")


def test_a_key_that_the_server_repeats_stays_out_of_the_error(monkeypatch):
    key = "svmem-" + "secret"
    monkeypatch.setenv("SVMEM_API_KEY", key)
    with (
        scripted_server(lambda body: (401, {"error": {"message": f"bad key {key}"}})) as (url, _),
        pytest.raises(ModelError, match=r"401.*SVMEM_API_KEY") as failure,
    ):
        ask(url)
    assert key not in "".join(traceback.format_exception(failure.value))


def test_a_busy_server_is_tried_again():
    replies = iter([(503, {}), (429, {}), completion("Yes")])
    with scripted_server(lambda body: next(replies)) as (url, _):
        assert ask(url).text == "Yes"


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (lambda body: completion(" "), "empty reply"),
        (lambda body: completion(None), "empty reply"),
        (lambda body: (200, "<html>Welcome</html>"), "OpenAI-compatible"),
        (lambda body: (200, {"choices": []}), "OpenAI-compatible"),
        (lambda body: (400, {"error": {"message": "At most 1 image"}}), "--max-images"),
        (lambda body: time.sleep(1) or completion("Late"), "within 0.3 s"),
        (lambda body: completion("Yes", system_fingerprint="fp_ollama", usage={"prompt_tokens": 4000}), "dropped"),
    ],
)
def test_bad_replies(respond, message):
    with scripted_server(respond) as (url, _), pytest.raises(ModelError, match=message):
        ask(url, timeout=0.3)


def test_no_server():
    with pytest.raises(ModelError, match="cannot be reached"):
        ask(f"http://127.0.0.1:{free_port()}/v1")


def test_the_model_is_asked_for_unless_the_server_has_just_one():
    with scripted_server(lambda body: completion(body["model"])) as (url, _):
        assert ask(url, None).text == "only"
    with scripted_server(None, ("a", "b")) as (url, _), pytest.raises(ModelError, match=r"--model.*a, b"):
        ask(url, None)


@pytest.mark.parametrize("url", ["localhost:8000", "http://", "http://me:hunter2@127.0.0.1/v1", "http://127.0.0.1:x"])
def test_bad_urls(url):
    with pytest.raises(InputError, match="base URL") as refusal:
        ask(url)
    assert "hunter2" not in str(refusal.value)
