"""Choosing a local model's tokens so that its reply is JSON that fits a schema."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from svmem.errors import InputError
from svmem.models.vlm.chat_format import ChatFormat

# Spaced as a model has mostly read it, with no room for endless blanks.
_LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "coerce_one_of": True}
_CLOSERS, _TOKENS_OF_A_LOOP, _SHARE_FOR_FREE_WRITING = '}]",', 12, 0.75
_HOLDING_SCHEMAS = ("properties", "$defs", "definitions")
_HOLDING_A_SCHEMA = ("items", "prefixItems", "anyOf", "oneOf", "additionalProperties")


class JsonChooser:
    """A small model tends to repeat itself for ever, so what it is writing is then closed for it."""

    def __init__(self, schema: Mapping[str, Any], chat: ChatFormat, end: int, max_tokens: int) -> None:
        grammar = LLMatcher.grammar_from_json_schema(_without_other_keys(schema), defaults=_LAYOUT)
        self._matcher = LLMatcher(_vocabulary(chat, end), grammar, log_level=0)
        self._check()
        self._closers = [chat.tokenize(closer)[0] for closer in _CLOSERS]
        self._end, self._free_tokens = end, _SHARE_FOR_FREE_WRITING * max_tokens
        self._tokens: list[int] = []
        self._is_closing_a_loop = False
        self.has_shortened = False
        """Whether something was closed for want of tokens."""

    def __call__(self, logits: NDArray[np.float32]) -> int:
        allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: len(logits)] > 0
        self._check()
        token = int(np.where(allowed, logits[: len(allowed)], -np.inf).argmax())
        is_late = len(self._tokens) >= self._free_tokens
        if is_late or self._is_closing_a_loop or self._repeats_itself():
            # Within a string, a bracket would be just more text.
            is_in_a_string = bool(allowed[self._closers].all())
            closers = [self._closers[2]] if is_in_a_string else [self._end, *self._closers]
            closer = next((closer for closer in closers if allowed[closer]), token)
            self.has_shortened |= is_late and is_in_a_string
            self._is_closing_a_loop, token = is_in_a_string and not self._is_closing_a_loop, closer
        self._matcher.consume_token(token)
        self._tokens.append(token)
        return token

    def _repeats_itself(self) -> bool:
        tokens = self._tokens
        periods = ((period, max(period, _TOKENS_OF_A_LOOP)) for period in range(1, len(tokens) // 2 + 1))
        return any(tokens[-length:] == tokens[-length - period : -period] for period, length in periods)

    def _check(self) -> None:
        if self._matcher.is_error():
            raise InputError(f"a local model cannot follow this schema: {self._matcher.get_error().splitlines()[0]}")


@lru_cache(maxsize=1)
def _vocabulary(chat: ChatFormat, end: int) -> LLTokenizer:
    return LLTokenizer(chat.tokenizer_json(), eos_token=end)


def _without_other_keys(schema: Any) -> Any:
    """A schema allows keys that it does not name unless it says otherwise, but nobody wants them made up."""
    if isinstance(schema, list):
        return list(map(_without_other_keys, schema))
    if not isinstance(schema, Mapping):
        return schema
    closed = dict(schema)
    for keyword in closed.keys() & _HOLDING_SCHEMAS:
        closed[keyword] = {name: _without_other_keys(inner) for name, inner in closed[keyword].items()}
    for keyword in closed.keys() & _HOLDING_A_SCHEMA:
        closed[keyword] = _without_other_keys(closed[keyword])
    return closed if _may_need_other_keys(schema) else {"additionalProperties": False} | closed


def _may_need_other_keys(schema: Mapping[str, Any]) -> bool:
    named = schema.get("properties", {})
    is_combined = schema.keys() & {"allOf", "anyOf", "oneOf", "$ref", "minProperties"}
    return bool(not named or is_combined or set(schema.get("required", ())) - set(named))
