"""The examples, a follow-up and JSON, with the default models."""

import subprocess
import sys
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel
from support.cards import write_video
from support.receivers import webhook
from support.scenes import visits_to_the_porch

from svmem import Memory
from svmem.asking import recognition
from svmem.models.vlm import load_model

pytestmark = pytest.mark.plain
EXAMPLES = Path(__file__).parents[2] / "examples"


class Visitor(BaseModel):
    animal: Literal["dog", "horse", "cat"]
    looks: str


def example(name, *arguments, **options):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True, timeout=600, **options)


def test_the_robot_answers_a_follow_up_that_makes_no_sense_alone(tmp_path):
    video = write_video(tmp_path / "porch.mp4", visits_to_the_porch("astronaut", "cat"), fps=1)
    talk = "When did the woman come by?\nWhat colour was her suit?\n"
    when, colour = example("robot_loop.py", video, input=talk).splitlines()
    assert when.startswith("Seen at 00:0") and "orange" in colour.lower()


def test_the_door_notifier_sends_a_sentence_and_a_picture(tmp_path):
    video = write_video(tmp_path / "porch.mp4", visits_to_the_porch("cat"), fps=1)
    with webhook() as (hook, posts):
        example("door_notifier.py", video, hook.replace("http", "json"))
    assert ["cat" in body["message"].lower() and bool(body["attachments"]) for _, body, _ in posts] == [True]


def test_json_and_a_rule_s_question():
    memory = Memory(1, "fifo")
    for second, picture in enumerate(visits_to_the_porch("cat")[:7]):
        memory.add(picture, second)
    answer = memory.ask("Which animal is there now?", schema=Visitor, max_frames=1)
    assert answer.data.animal == "cat" and answer.data.looks and answer.usage.read > 64 > answer.usage.written > 5
    questions = ["Is there a cat?", "Is there a person?"]
    assert [recognition.affirms(load_model(), memory.events[0].frame, one) for one in questions] == [True, False]
