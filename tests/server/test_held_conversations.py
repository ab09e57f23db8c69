import gc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cameras import wait_until
from support.cards import card
from support.matching import Parrot

from svmem import Memory
from svmem.asking import Question
from svmem.service import conversations as module
from svmem.service.answering import Answerer
from svmem.service.conversations import Conversation, Conversations
from svmem.service.stream import Stream


@pytest.fixture(scope="module")
def held():
    return Conversations(Answerer(Parrot))


def conversation_about(seconds, **settings):
    memory = Memory(4, "fifo", archive=0, **settings)
    for second in seconds:
        memory.add(card(second, (32, 18)), second)
    return Conversation(Stream("door", memory, None, 1), "mine")


def answered(held, conversation, key):
    held.ask(conversation, key, Question("What happened?"))
    exchange = held.get(conversation, key)
    if pending := exchange._pending:
        pending.outcome.result(30)
    held.tidy()


def pictures(held):
    gc.collect()
    held._spool.tidy()
    return held._spool._database.execute("SELECT count(*) FROM pictures").fetchone()[0]


def test_evidence_goes_at_the_horizon_with_nobody_looking_and_then_the_answer():
    held, conversation = Conversations(Answerer(Parrot)), conversation_about([0, 50], horizon=60)
    answered(held, conversation, "first")
    revision, _ = held.read(conversation)
    assert pictures(held) == 2
    conversation.stream.memory.add(card(1), 70)
    wait_until(lambda: pictures(held) == 1, 10)
    assert held.get(conversation, "first").revision > revision
    assert held.get(conversation, "first").expired_frames == 1
    conversation.stream.memory.add(card(2), 111)
    assert held.read(conversation)[1] == {} and pictures(held) == 0


def test_it_is_its_client_s_alone_and_goes_with_its_stream(held):
    answered(held, mine := conversation_about([0]), "first")
    assert list(held.read(mine)[1]) == ["first"] and not held.read(mine._replace(key="yours"))[1]
    mine.stream.closed.set()
    assert not held.read(mine)[1]


@given(st.integers(1, 4), st.lists(st.sampled_from("abcde"), min_size=1, unique=True))
def test_the_latest_that_fit_the_limits_are_held(held, frames, keys):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "MAX_EXCHANGES", 3)
        patch.setattr(module, "MAX_EXCHANGE_FRAMES", 8)
        conversation = conversation_about(range(frames))
        for key in keys:
            answered(held, conversation, key)
        assert list(held.read(conversation)[1])[::-1] == keys[::-1][: min(3, 8 // frames)]
