import json
import threading
import time
from functools import partial

import openai
import pytest
from support import providers
from support.asking import put
from support.cards import INPUTS, card
from support.providers import ANSWER, PROVIDERS, WORDS, error, reply
from support.servers import completion, scripted_server
from support.serving import push, serving

from svmem import Frame, ModelError, load_model
from svmem.frame import StillPicture

FRAMES = [Frame(time, StillPicture(card(time, (64, 36)))) for time in range(3)]


def ask(url, timeout=10, **options):
    return put(load_model("model", base_url=url, timeout=timeout), FRAMES, "Which gate?", **options)


def delta(text, **choice):
    return {"choices": [{"delta": {"content": text}, **choice}]}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("listening", [False, True])
def test_the_first_question_works_and_the_second_wastes_no_request(provider, listening):
    pieces = []
    with scripted_server(provider) as (url, requests):
        model = load_model("model", base_url=url)
        answer = put(model, FRAMES, "Which gate?", on_text=pieces.append if listening else None)
        requests.clear()
        put(model, FRAMES, "Which gate?")
    assert (answer.text, answer.cut, "".join(pieces)) == (ANSWER, False, ANSWER * listening)
    assert len(requests) == 1 + (provider is providers.ollama)


def test_a_server_that_takes_them_gets_the_budget_and_no_randomness():
    with scripted_server(lambda body: completion("Yes")) as (url, requests):
        ask(url, max_tokens=9)
    ((_, body),) = requests
    assert (body["max_tokens"], body["temperature"]) == (9, 0)


def test_thinking_that_leaves_a_few_words_or_none():
    with scripted_server(lambda body: reply(body, budget=body["max_tokens"], thinking=254)) as (url, _):
        assert ask(url).text == ANSWER
    with (
        scripted_server(lambda body: reply(body, budget=body["max_tokens"], thinking=10**6)) as (url, _),
        pytest.raises(ModelError, match=r"16,640 tokens on thinking.*--max-tokens"),
    ):
        ask(url)


def test_room_to_think_does_not_lift_the_limit_on_the_answer():
    def respond(body):
        return reply(body, budget=body["max_tokens"], thinking=50, words=[" and on"] * 5000)

    with scripted_server(respond) as (url, _):
        answer = ask(url, max_tokens=20)
    assert answer.cut and 20 < len(answer.text) <= 160


def test_a_cut_answer_is_marked_everywhere(svmem):
    def respond(body):
        return reply(body, budget=body["max_tokens"])

    with scripted_server(respond) as (url, _), serving("--selector", "fifo", "--base-url", url) as client:
        assert [str(ask(url, max_tokens=limit)) for limit in (2, 5)] == ["The gate [cut off]", ANSWER]
        command = [
            "ask",
            INPUTS / "plain_2997.mp4",
            "What?",
            "--selector",
            "fifo",
            "--base-url",
            url,
            "--max-tokens",
            2,
        ]
        assert svmem(*command).stdout.startswith("The gate [cut off]\n")
        assert json.loads(svmem(*command, "--json").stdout)["cut"] is True

        push(client, "door", 0)
        chat = openai.OpenAI(base_url=str(client.base_url.join("/v1")), api_key="unused").chat.completions
        for limit, finish in ((2, "length"), (5, "stop")):
            own = client.post("/streams/door/ask", json={"question": "What?", "max_tokens": limit}).json()
            request = {"model": "door", "messages": [{"role": "user", "content": "What?"}], "max_tokens": limit}
            *_, last = chat.create(**request, stream=True)
            assert own["cut"] == (finish == "length")
            assert chat.create(**request).choices[0].finish_reason == last.choices[0].finish_reason == finish


def test_words_reach_a_client_while_the_model_is_still_writing():
    heard = threading.Event()

    def chunks():
        yield delta("The")
        yield delta(" gate" if heard.wait(20) else " late", finish_reason="stop")

    with (
        scripted_server(lambda body: (200, chunks())) as (url, _),
        serving("--selector", "fifo", "--base-url", url) as client,
    ):
        push(client, "door", 0)
        chat = openai.OpenAI(base_url=str(client.base_url.join("/v1")), api_key="unused").chat.completions
        text = ""
        for chunk in chat.create(model="door", messages=[{"role": "user", "content": "What?"}], stream=True):
            text += chunk.choices[0].delta.content or ""
            if text:
                heard.set()
    assert text == "The gate"


def test_a_key_or_a_character_that_is_split_between_chunks(monkeypatch):
    monkeypatch.setenv("SVMEM_API_KEY", "svmem-secret")
    chunks, pieces = [*map(delta, ["Key svm", "em-sec", "ret \ud83d", "\ude00 \ud83d."]), "[DONE]"], []
    with scripted_server(lambda body: (200, iter(chunks))) as (url, _):
        assert ask(url, on_text=pieces.append).text == "".join(pieces) == "Key [key] \U0001f600 \ufffd."


@pytest.mark.parametrize("listening", [False, True])
def test_ollama_says_nothing_from_frames_that_it_dropped(listening):
    pieces = []
    with (
        scripted_server(partial(providers.ollama, context=4)) as (url, _),
        pytest.raises(ModelError, match=r"dropped frames.*OLLAMA_CONTEXT_LENGTH"),
    ):
        ask(url, on_text=pieces.append if listening else None)
    assert pieces == []


def message(finish="stop", **fields):
    return 200, {"choices": [{"message": fields, "finish_reason": finish}]}


def keep_alive():
    while True:
        time.sleep(0.1)
        yield b": still working\n\n"


PROXY_PAGE = "<html><head><title>502 Bad Gateway</title><style>p{background-image:none}</style></head></html>"


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (error("Out of credits", 200, code=402), r"answered 402: Out of credits$"),
        ((200, {"error": "No model is loaded"}), r"reported an error: No model is loaded$"),
        ((400, [{"error": {"code": 400, "message": "Unsupported region"}}]), r"400: Unsupported region$"),
        (error("Provider returned error", metadata={"raw": "Over quota"}), r"Provider returned error: Over quota$"),
        (error("This model does not support image input"), r"does not support image input$"),
        (error("No such model", 404), r"404: No such model$"),
        ((404, {"detail": "Not Found"}), r"Not Found \(the URL usually ends in /v1\)$"),
        ((502, PROXY_PAGE), r'502 with a web page titled "502 Bad Gateway", probably a proxy\'s$'),
        ((413, "<html><h1>Too Large</h1></html>"), r"Too Large.*--max-images"),
        (message(content=None, refusal="I cannot identify people."), r"declined to answer: I cannot identify people"),
        (message(content=[{"type": "refusal", "refusal": "No."}]), r"declined to answer: No"),
        (message("content_filter", content=""), r"provider's filter \(content_filter\)"),
        (message(content=7), r"OpenAI-compatible"),
        ([delta("The"), {"error": {"message": "Overloaded"}, "choices": []}], r"error: Overloaded$"),
        ([delta("The")], r"broke off its answer"),
        (keep_alive(), r"within 0\.5 s"),
    ],
)
def test_the_real_cause_is_named(response, said):
    response = response if isinstance(response, tuple) else (200, iter(response))
    with scripted_server(lambda body: response) as (url, _), pytest.raises(ModelError, match=said):
        ask(url, timeout=0.5)


def test_content_as_a_list_of_parts():
    parts = [{"type": "thinking", "thinking": "Hm."}, *({"type": "text", "text": word} for word in WORDS)]
    with scripted_server(lambda body: message(content=parts)) as (url, _):
        assert ask(url).text == ANSWER
