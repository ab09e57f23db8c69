"""A question with its evidence, for the caller's own client."""

from typing import Any

from svmem.asking.answering import message_for
from svmem.asking.evidence import Evidence
from svmem.asking.question import Question
from svmem.errors import InputError
from svmem.models.vlm.wire import FORMATS, as_messages


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"the format is {' or '.join(map(repr, FORMATS))}, not {format!r}")


def messages_for(question: Question, evidence: Evidence, format: str) -> list[dict[str, Any]]:
    return as_messages(message_for(question, evidence, may_decline=True), question.framing, format)
