import time

import pytest
from support.cameras import wait_until
from support.matching import Parrot, colour_of, scene

from svmem import Memory
from svmem.asking import Question
from svmem.service import follow_up
from svmem.service.answering import Answerer
from svmem.service.stream import Stream


class Reader(Parrot):
    frames_at_ease = 4

    def __init__(self):
        super().__init__()
        self.read, self.is_slow = [], False

    def read_ahead(self, parts, stop, framing):
        self.read.append([colour_of(part) for part in parts if not isinstance(part, str)])
        stop.wait(60 * self.is_slow)


@pytest.fixture
def asked():
    model, stream = Reader(), Stream("cam", Memory(8, "fifo", archive=0), None, 1)
    answerer = Answerer(lambda: model)
    stream.memory.add(scene("red"), 0)
    yield model, stream.memory, lambda: answerer.submit(stream, Question("What happens?")).outcome.result(20)
    answerer.close()


def test_between_questions_the_model_keeps_up_with_all_but_the_newest_frame_and_gives_way(asked):
    model, memory, ask = asked
    ask()
    model.is_slow = True
    memory.add(scene("green"), 1)
    wait_until(lambda: ["red"] in model.read)
    assert len(ask().frames) == 2


def test_it_soon_stops(asked, monkeypatch):
    model, memory, ask = asked
    monkeypatch.setattr(follow_up, "_LIKELY_SECONDS", 0)
    ask()
    memory.add(scene("green"), 1)
    time.sleep(1)
    assert model.read == []
