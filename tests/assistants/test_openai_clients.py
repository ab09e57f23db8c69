"""`/v1` and `/ask` with real clients, before a scripted model."""

import json
import subprocess
import sys

import openai
import pytest
from pydantic import BaseModel
from support.servers import completion, scripted_server
from support.serving import environment, push, serving

pytestmark = pytest.mark.long
USAGE = {"prompt_tokens": 90, "completion_tokens": 4}
TALK = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Who came?"},
    {"role": "assistant", "content": "A man."},
    {"role": "user", "content": "What was he wearing?"},
]


class Coat(BaseModel):
    colour: str


def respond(body):
    question = body["messages"][-1]["content"][-1]["text"]
    if status := next((code for code in (400, 401) if str(code) in question), None):
        return status, {"error": {"message": "It will not do."}}
    text = '{"colour": "red"}' if "response_format" in body else "A red coat."
    return completion(text, "length" if "at length" in question else "stop", usage=USAGE)


@pytest.fixture(scope="module")
def served():
    with scripted_server(respond) as (url, requests), serving("--selector", "fifo", "--base-url", url) as client:
        push(client, "door", 0)
        yield client, requests


@pytest.fixture
def requests(served):
    served[1].clear()
    return served[1]


@pytest.fixture
def url(served):
    return str(served[0].base_url.join("/v1"))


@pytest.fixture
def client(url):
    return openai.OpenAI(base_url=url, api_key="unused")


def has_the_talk(request):
    *before, last = request[1]["messages"]
    return before == TALK[:3] and last["content"][-1]["text"].endswith("What was he wearing?")


def test_chat(client, requests):
    whole = client.chat.completions.create(model="door", messages=TALK, stream=None, n=1, tools=[], temperature=0.7)
    assert (whole.choices[0].message.content, whole.usage.total_tokens) == ("A red coat.", 94)
    assert has_the_talk(requests[0]) and whole.choices[0].finish_reason == "stop"
    long = [{"role": "user", "content": "Tell it at length."}]
    *_, last, counted = client.chat.completions.create(
        model="door", messages=long, max_tokens=4, stream=True, stream_options={"include_usage": True}
    )
    assert (last.choices[0].finish_reason, counted.usage.prompt_tokens) == ("length", 90)
    parsed = client.chat.completions.parse(model="door", messages=TALK, response_format=Coat)
    assert parsed.choices[0].message.parsed == Coat(colour="red")


def test_responses(client, requests):
    first = client.responses.create(model="door", input="Tell it at length.", max_output_tokens=16)
    assert (first.status, first.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    earlier = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "A man."}]}
    with client.responses.stream(model="door", instructions="Be brief.", input=[TALK[1], earlier, TALK[3]]) as stream:
        pieces = [event.delta for event in stream if event.type == "response.output_text.delta"]
        whole = stream.get_final_response()
    assert "".join(pieces) == whole.output_text == "A red coat." and whole.usage.total_tokens == 94
    assert has_the_talk(requests[-1])
    assert client.responses.parse(model="door", input="Who?", text_format=Coat).output_parsed == Coat(colour="red")
    with pytest.raises(openai.BadRequestError, match="previous_response_id"):
        client.responses.create(model="door", input="Who?", previous_response_id=first.id)


@pytest.mark.parametrize(
    "option",
    [
        {"tools": [{"type": "function", "function": {"name": "wave"}}]},
        {"n": 2},
        {"logprobs": True},
        {"stop": ["."]},
        {"response_format": {"type": "json_schema", "json_schema": {"name": "empty"}}},
        {"messages": TALK[:3]},
        {"messages": [{"role": "tool", "content": "1", "tool_call_id": "a"}, TALK[3]]},
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(client, requests, option):
    with pytest.raises(openai.BadRequestError) as refusal:
        client.chat.completions.create(**{"model": "door", "messages": TALK} | option)
    assert [refusal.value.param] == list(option) and requests == []


@pytest.mark.parametrize(("theirs", "ours"), [(400, 400), (401, 502)])
def test_a_model_server_s_refusal_is_not_tried_again(client, requests, theirs, ours):
    with pytest.raises(openai.APIStatusError, match="will not do") as refusal:
        client.chat.completions.create(model="door", messages=[{"role": "user", "content": f"Say {theirs}"}])
    assert refusal.value.status_code == ours and len(requests) == 1


def test_the_stream_s_own_route(served, requests):
    body = {"question": "What was he wearing?", "system": "Be brief.", "history": TALK[1:3]}
    assert served[0].post("/streams/door/ask", json=body).json()["data"] is None and has_the_talk(requests[0])
    reply = served[0].post("/streams/door/ask", json=body | {"schema": Coat.model_json_schema()})
    assert reply.json()["data"] == {"colour": "red"}


@pytest.mark.torch
@pytest.mark.parametrize("responses", [False, True])
def test_langchain(url, requests, responses):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="door", base_url=url, api_key="unused", use_responses_api=responses)
    reply = model.invoke(TALK)
    assert (reply.text, reply.usage_metadata["total_tokens"]) == ("A red coat.", 94) and has_the_talk(requests[0])
    assert "".join(chunk.text for chunk in model.stream(TALK)) == "A red coat."
    assert model.with_structured_output(Coat).invoke("What was he wearing?") == Coat(colour="red")


@pytest.mark.torch
def test_llm(url, requests, tmp_path):
    model = {"model_id": "door", "model_name": "door", "api_base": url, "supports_schema": True}
    (tmp_path / "extra-openai-models.yaml").write_text(json.dumps([model]))

    def llm(*arguments):
        options = {"env": environment({"LLM_USER_PATH": str(tmp_path)}), "stdin": subprocess.DEVNULL, "text": True}
        return subprocess.check_output([sys.executable, "-m", "llm", *arguments], **options)

    assert llm("-m", "door", "--no-stream", "-s", "Be brief.", "Who came?") == "A red coat.\n"
    assert json.loads(llm("-c", "--schema", "colour str", "What was he wearing?")) == {"colour": "red"}
    assert [message["role"] for message in requests[1][1]["messages"]] == ["system", "user", "assistant", "user"]
