"""Which events to tell of, and where."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, SecretStr, field_validator

from svmem.common.timecode import parse_time
from svmem.limits import MAX_QUESTION_CHARACTERS, MAX_RECEIVERS, MAX_RULES

_A_QUESTION = re.compile(r"(?i)[?\uff1f]\W*$|^(?:is|are|does|do|did|has|have|was|were|can)\b")


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str | dict) else given


class Rule(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True):
    to: Annotated[list[SecretStr], BeforeValidator(_as_list), Field(min_length=1, max_length=MAX_RECEIVERS)]
    when: Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)] = ""
    """Words for what the event must show, or a question to which the answer must be yes."""
    quiet: Annotated[float, Field(ge=0)] = 0
    """Seconds after one event that is told in which no other is. It may be given as `5m`."""

    @property
    def asks_a_model(self) -> bool:
        return bool(_A_QUESTION.search(self.when))

    @field_validator("quiet", mode="before")
    @classmethod
    def _typed(cls, quiet: object) -> object:
        return parse_time(quiet) if isinstance(quiet, str) else quiet


def _as_rules(given: object) -> object:
    """An address alone is a rule for every event."""
    listed = _as_list(given)
    return [{"to": one} if isinstance(one, str) else one for one in listed] if isinstance(listed, list) else listed


Rules = Annotated[list[Rule], BeforeValidator(_as_rules), Field(max_length=MAX_RULES)]
