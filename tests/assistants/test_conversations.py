"""Follow-ups, streaming, ready messages and `add`, with stand-ins for every model."""

import asyncio
import threading
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.matching import Parrot, scene, stand_in
from support.servers import completion, scripted_server

from svmem import InputError, Memory, ModelError
from svmem.asking.conversation import antecedent, turns_of
from svmem.limits import MAX_HISTORY_CHARACTERS_SENT
from svmem.models.vlm.base import Reply, check_wanted

pytestmark = pytest.mark.long
SHOWN = {4: "red", 9: "blue", 14: "green"}


@pytest.fixture(autouse=True)
def embedded(monkeypatch):
    stand_in(monkeypatch)


def twenty_scenes(first=0):
    memory = Memory(4, "fifo")
    for second in (5 * number + offset for number in range(20) for offset in (0, 4)):
        memory.add(scene(SHOWN.get(second // 5, "grey"), second // 5), first + second)
    return memory


@pytest.fixture(scope="module")
def memory():
    return twenty_scenes()


@pytest.mark.parametrize(
    ("history", "question", "time"),
    [
        ([("When did the man in red come?", "At 00:20.")], "What was he wearing?", 20),
        ([("When did the red van come?", "At 00:20."), ("Was it fast?", "Yes.")], "Who drove it?", 20),
        ([("When did the red van come?", "At 00:20."), ("And the blue one?", "At 00:45.")], "Was it fast?", 45),
        ([("What happened?", "A woman in green sang.")], "What did she hold?", 70),
        ([("What was shown at 0:47?", "A bus.")], "What colour was it?", 45),
        ([("What was shown at 0:47?", "A bus.")], "And at 1:12?", 70),
        ([("When did the red van come?", "At 00:20.")], "What did the man in blue hold in his hand?", 45),
        ([("When did the red van come?", "At 00:20.")], "What is he doing now?", 99),
        ([("Wann kam der Mann in red?", "Um 00:20.")], "Was trug er?", 20),
    ],
)
def test_a_follow_up_gets_the_frames_of_what_it_leans_on(memory, history, question, time):
    assert [frame.time for frame in memory.ask(question, history=history, model=Parrot(), max_frames=1).frames] == [
        time
    ]


@pytest.mark.parametrize(
    "question",
    [
        "Was there a dog?",
        "What colour was the car that passed?",
        "Summarise it.",
        "Did it rain?",
        "What did he say about tax?",
        "Who came?",
        "Which data type did he pick for the cost column?",
    ],
)
def test_a_question_that_stands_alone_is_searched_alone(question):
    assert antecedent(question, turns_of([("When did the van come?", "At noon.")])) is None


def test_a_small_model_is_reminded_in_the_message_and_shown_few_frames(memory):
    small = Parrot("A hat", "SmolVLM2")
    answer = memory.ask("What did he wear?", history=[("Did a man in red come?", "Yes.")], model=small, max_frames=None)
    assert answer.found and small.words.endswith("Did a man in red come?\nAnswer: Yes.\nWhat did he wear?")
    assert not memory.ask("What did he wear?", history=[("Did a man in yellow come?", "Not found.")], model=small).found
    memory.ask("What was blue?", history=[("Did a man in red come?", "Yes.")], model=small)
    assert small.words.endswith("What was blue?") and "man in red" not in small.words


@given(st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.integers(0, 2500)), max_size=12))
def test_any_history_becomes_whole_exchanges_within_the_limit(entries):
    turns = turns_of([{"role": role, "content": "x" * length} for role, length in entries])
    assert [turn.role for turn in turns] == ["user", "assistant"] * (len(turns) // 2)
    assert sum(len(turn.text) for turn in turns) <= MAX_HISTORY_CHARACTERS_SENT
    roles = [role for role, length in entries if length]
    assert bool(turns) == ("user" in roles and "assistant" in roles[roles.index("user") :])


@pytest.mark.parametrize("history", ["hello", [{"role": "system", "content": "x"}], [{"role": "user"}], [3]])
def test_a_bad_history_is_named(memory, history):
    with pytest.raises(InputError, match="history"):
        memory.ask("Why?", history=history, model=Parrot())


@pytest.mark.torch
def test_ready_messages_are_what_ask_sends_and_both_clients_take_them(memory):
    import anthropic

    history, usage = [("When did the red van come?", "At 00:20.")], {"prompt_tokens": 7, "completion_tokens": 2}
    with scripted_server(lambda _: completion("Red.", usage=usage)) as (url, requests):
        assert memory.ask("Was it fast?", system="Be brief.", history=history, base_url=url).usage == (7, 2)
        theirs = memory.messages("Was it fast?", "anthropic", history=history)
        anthropic.Anthropic(base_url=url, api_key="unused").messages.create(model="m", max_tokens=9, messages=theirs)
    system, *sent = requests[0][1]["messages"]
    assert system == {"role": "system", "content": "Be brief."}
    assert sent == memory.messages("Was it fast?", history=history) and sent[1]["content"] == "At 00:20."
    picture = requests[1][1]["messages"][-1]["content"][1]
    assert picture["type"] == "image" and sent[-1]["content"][1]["image_url"]["url"].endswith(picture["source"]["data"])
    assert "nothing from that time" in str(memory.messages("What was there?", since=500))
    with pytest.raises(InputError, match="anthropic"):
        memory.messages("Why?", "gemini")


class Endless(Parrot):
    def __init__(self, words):
        super().__init__()
        self.count, self.ended = words, threading.Event()

    def reply(self, parts, max_tokens, on_text=None, stop=None, framing=None):
        try:
            for _ in range(self.count):
                stop.wait(0.01)
                check_wanted(stop)
                on_text and on_text(" la")
            return Reply(" la" * self.count)
        finally:
            self.ended.set()


def test_an_answer_streams_to_either_kind_of_loop_and_leaving_stops_the_model(memory):
    stream = memory.ask_stream("What happened?", model=Endless(3))
    assert list(stream) == ["la", " la", " la"] and stream.answer.text == "la la la"
    for _ in memory.ask_stream("What happened?", model=(left := Endless(10_000))):
        break
    with pytest.raises(ModelError, match="empty reply"):
        list(memory.ask_stream("What happened?", model=Endless(0)))

    async def use():
        assert [piece async for piece in memory.ask_stream("What happened?", model=Endless(2))] == ["la", " la"]
        assert (await memory.ask_async("What happened?", model=Endless(1))).text == "la"
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(memory.ask_async("What happened?", model=cancelled), 0.3)

    cancelled = Endless(10_000)
    asyncio.run(use())
    assert left.ended.wait(10) and cancelled.ended.wait(10)


def test_opencv_s_order_of_colours():
    (memory := Memory(1, "fifo")).add(np.full((8, 8, 3), (255, 0, 9), np.uint8), 0, bgr=True)
    assert memory.newest.image.getpixel((0, 0)) == (9, 0, 255)


def test_a_unix_time_is_shown_and_asked_about_as_a_clock_time(tmp_path):
    first = datetime(2026, 3, 1, 14, 5).timestamp()
    twenty_scenes(first).save(tmp_path)
    memory, model = Memory.load(tmp_path), Parrot("At noon", "SmolVLM2")
    assert memory.ask("When did the red van come?", model=model).text == "Seen at 14:05:20 on Sun 01 Mar."
    for question in ("What was shown at 14:05:46?", "What was shown at 0:46?"):
        assert [frame.time - first for frame in memory.ask(question, model=model).frames] == [40, 45]
    assert "Frame from 14:05:45" in model.words and "now 14:06:39" in model.words and not memory.settings.fade
