"""Printing. Results go to standard output, and all else to standard error."""

import json
import re
import sys
from collections.abc import Sequence

from svmem.asking import Answer
from svmem.frame import Frame, frame_labels

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def as_plain_text(text: str) -> str:
    """A model's answer or a file's name must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub("", text)


def say(text: str) -> None:
    print(as_plain_text(text), flush=True)


def note(text: str) -> None:
    print(as_plain_text(text), file=sys.stderr, flush=True)


def say_json(document: object) -> None:
    print(json.dumps(document), flush=True)


def listed_times(frames: Sequence[Frame]) -> str:
    """A date is given where it changes."""
    words, day = [], ""
    for label in frame_labels(frames):
        date, _, time = label.rpartition(" ")
        words += [time] if date == day else [date, time]
        day = date
    return " ".join(filter(None, words))


def say_answer(answer: Answer) -> None:
    count = len(answer.frames)
    say(f"{answer}\n\nFrom {count} frame{'s' * (count != 1)}: {listed_times(answer.frames)}")
    if answer.cut:
        note("The answer was cut off; allow a longer one with --max-tokens")
