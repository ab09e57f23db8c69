import json
from typing import Literal

import jsonschema
import numpy as np
import pytest
from pydantic import BaseModel
from support.matching import Parrot, scene, stand_in
from support.models import SMALL_MODEL
from support.servers import completion, scripted_server

from svmem import InputError, Memory, ModelError
from svmem.asking.schema import Schema
from svmem.models.vlm.built_in import SmolChat
from svmem.models.vlm.grammar import JsonChooser

pytestmark = pytest.mark.long


class Thing(BaseModel):
    name: str
    count: int


class Sight(BaseModel):
    is_there: bool
    kind: Literal["person", "vehicle"]
    things: list[Thing]
    best: Thing
    remark: str | None


GATE = {"type": "object", "properties": {"gate": {"type": "integer", "minimum": 1}}, "required": ["gate"]}


@pytest.fixture
def memory(monkeypatch):
    stand_in(monkeypatch)
    memory = Memory(2, "fifo")
    memory.add(scene("red"), 0)
    return memory


@pytest.fixture(scope="module")
def chat():
    return SmolChat(SMALL_MODEL)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "schema", [GATE, Sight.model_json_schema(), {"type": "object"}, {"items": {"type": "number"}, "type": "array"}]
)
def test_whatever_a_model_prefers_its_json_is_valid_and_ends_in_time(chat, schema, seed):
    (end,), random = chat.tokenize("<end_of_utterance>"), np.random.default_rng(seed)
    choose, tokens, stubborn = JsonChooser(schema, chat, end, 256), [], random.normal(size=49280)
    while (token := choose(stubborn if seed % 2 else random.normal(size=49280))) != end:
        tokens.append(token)
        assert len(tokens) <= 256
    jsonschema.validate(json.loads(chat.decode(tokens)), schema)


def test_a_server_gets_the_schema_or_if_it_refuses_that_only_the_request_for_it(memory):
    def respond(body):
        if "response_format" in body and len(requests) > 1:
            return 400, {"error": {"message": "response_format is not supported"}}
        return completion('```json\n{"name": "bus", "count": 2}\n```')

    with scripted_server(respond) as (url, requests):
        answers = [memory.ask("What happened?", schema=Thing, base_url=url) for _ in range(2)]
    assert [answer.data for answer in answers] == [Thing(name="bus", count=2)] * 2 and json.loads(answers[0].text)
    assert requests[0][1]["response_format"]["json_schema"]["schema"] == Thing.model_json_schema()
    assert "response_format" not in requests[2][1] and "count" in requests[2][1]["messages"][0]["content"][-1]["text"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [('{"gate": 0}', r"\$.gate, 0 is less"), ("Gate 7", "not JSON"), ('{"gate": 1, "a": NaN}', "not JSON")],
)
def test_a_reply_that_does_not_fit_is_an_error(memory, reply, cause):
    with pytest.raises(ModelError, match=cause):
        memory.ask("What happened?", schema=GATE, model=Parrot(reply))


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "text"}, r"not valid at \$.type"),
        ({"gate": "integer"}, 'no "type"'),
        ({"$ref": "other.json"}, "nothing is fetched"),
        ({"$ref": "#/$defs/absent"}, "does not hold"),
        ({"type": "string", "description": "x" * 20_000}, "limit"),
        (dict, "pydantic class"),
    ],
)
def test_a_bad_schema_is_named(memory, schema, cause):
    with pytest.raises(InputError, match=cause):
        memory.ask("What happened?", schema=schema, model=Parrot("1"))


def test_a_small_model_may_not_make_up_what_was_not_found(memory):
    nothing = {"is_there": False, "kind": "person", "things": [], "best": {"name": "", "count": 0}, "remark": None}
    small = Parrot(json.dumps(nothing), "SmolVLM2")
    assert not memory.ask("Was there a yellow bus?", schema=Sight, model=small).found
    allowed = jsonschema.Draft202012Validator(small.framing.schema)
    assert allowed.is_valid(nothing) and not allowed.is_valid(nothing | {"is_there": True})
    assert not allowed.is_valid(nothing | {"best": {"name": "bus", "count": 1}})
    assert memory.ask("Was there a red bus?", schema=Sight, model=small).found
    assert small.framing.schema == Schema.of(Sight).document


def test_the_command_prints_the_data_and_names_a_bad_file(svmem, memory, tmp_path):
    memory.save(tmp_path / "saved")
    (tmp_path / "gate.json").write_text(json.dumps(GATE), "utf-16")
    (tmp_path / "cut.json").write_text(json.dumps(GATE)[:-1])
    with scripted_server(lambda _: completion('{"gate": 7}')) as (url, requests):
        asking = ["ask", "saved", "What happened?", "--base-url", url, "--system", "Be brief.", "--schema"]
        assert json.loads(svmem(*asking, "gate.json").stdout) == {"gate": 7}
        assert json.loads(svmem(*asking, "gate.json", "--json").stdout)["data"] == {"gate": 7}
        assert "cut.json is not valid JSON" in svmem(*asking, "cut.json", expect=1).stderr
    assert requests[0][1]["messages"][0]["content"] == "Be brief."
