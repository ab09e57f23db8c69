"""Printing. Results go to standard output, and all else to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from svmem.asking import Answer
from svmem.common.timecode import format_moment
from svmem.common.unicode import counted
from svmem.frame import Frame, frame_labels
from svmem.memory import Memory
from svmem.sound import Passage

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


def path_text(path: Path | None) -> str | None:
    """From the working folder, if it lies in that."""
    if path is None:
        return None
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def passage_rows(passages: Sequence[Passage]) -> list[dict[str, object]]:
    return [{"start": one.start, "end": one.end, "text": one.text, "clock": one.clock} for one in passages]


def say_answer(answer: Answer, memory: Memory) -> None:
    say(str(answer))
    if answer.frames:
        heading = f"From {counted(len(answer.frames), 'frame')}" if answer.found else "The closest frames"
        say(f"\n{heading}: {listed_times(answer.frames)}")
    for path in filter(None, map(memory.path_of, answer.frames)):
        say(f"  {path_text(path)}")
    if answer.transcript:
        say(f"And {counted(len(answer.transcript), 'passage')} of what was said{', such as:' * bool(answer.quote)}")
    if answer.quote:
        say(f"  {format_moment(answer.quote.start, answer.quote.clock, 0)}  {answer.quote.text}")
    if answer.cut:
        note("The answer was cut off; allow a longer one with --max-tokens")
