"""The turns before a question, and what a follow-up leans on."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from svmem.asking import wording
from svmem.asking.replies import declines
from svmem.common.unicode import well_formed
from svmem.errors import InputError
from svmem.limits import MAX_HISTORY_CHARACTERS_SENT
from svmem.models.vlm.base import Turn

HistoryLike = Iterable[Mapping[str, Any] | tuple[str, object]]

_ELSEWHERE = re.compile(r"^\W*(?:(?:and )?(?:what|how) about|and)\b", re.IGNORECASE)
_AN_OBJECT = re.compile(r"\b(?:him|them|(?:that|this|those|these)(?= ones?\b|\W*$)|(?<=\w )(?:her|it|then)\W*$)")
_A_SUBJECT = re.compile(
    r"\b(?:he|she|they|his|her|their|its|it(?! (?:rain|snow|sunny|(?:get )?dark))|else|same|(?:before|after) that"
    r"|(?:was|is) that|th(?:at|ose) (?:m[ae]n|wom[ae]n|person|people|slide|sign|car))\b"
)
_SOMETHING_NAMED = re.compile(r"\b(?:the|an?|any\w*|some\w*) (?!same\b|else\b)\w|\bwhat time is it\b")
_ENGLISH = re.compile(r"\b(?:wh(?:at|o|en|ere|ich|y)|how|the|an?|any\w*|is|are|did|does|describe|summari[sz]e)\b")
_WORDS_OF_A_FRAGMENT, _EXCHANGES_FOLLOWED, _CHARACTERS_OF_AN_ANSWER = 3, 4, 120
_TURNS_RECALLED, _CHARACTERS_RECALLED = 4, 400
_TERMS_OF_A_NEW_SUBJECT = 4


class Antecedent(NamedTuple):
    questions: list[str]
    """The one that began the topic, and its follow-ups so far."""
    answer: str
    """The beginning of what was found for the first, if anything."""


def turns_of(history: HistoryLike) -> tuple[Turn, ...]:
    """The latest that fit, in pairs of question and answer, as chat templates need."""
    if isinstance(history, str | Mapping) or not isinstance(history, Iterable):
        raise InputError(f"the history must be a list of messages, not {type(history).__name__}")
    turns: list[Turn] = []
    for turn in (turn for entry in history for turn in _turns_in(entry) if turn.text.strip()):
        earlier = turns.pop().text + "\n" if turns and turns[-1].role == turn.role else ""
        turns.append(Turn(turn.role, (earlier + well_formed(turn.text))[-MAX_HISTORY_CHARACTERS_SENT // 2 :]))
    exchanges, room = list[Turn](), MAX_HISTORY_CHARACTERS_SENT
    for asked, answered in reversed([pair for pair in pairwise(turns) if pair[0].role == "user"]):
        if (room := room - len(asked.text) - len(answered.text)) < 0:
            break
        exchanges[:0] = asked, answered
    return tuple(exchanges)


def recap(question: str, history: Sequence[Turn]) -> str:
    """Empty for a question that stands by itself, as a small model would answer the earlier one again."""
    if not _leans_back(question):
        return ""
    labels = {"user": "Earlier question", "assistant": "Answer"}
    return "".join(f"{labels[role]}: {text[:_CHARACTERS_RECALLED]}\n" for role, text in history[-_TURNS_RECALLED:])


def antecedent(question: str, history: Sequence[Turn]) -> Antecedent | None:
    """None for a question that stands by itself."""
    if not (history and _leans_back(question)):
        return None
    questions: list[str] = []
    for first in range(len(history) - 2, -1, -2)[:_EXCHANGES_FOLLOWED]:
        questions.insert(0, history[first].text)
        if not _leans_back(questions[0]):
            break
    answer = history[first + 1].text
    return Antecedent(questions, "" if declines(answer) else answer[:_CHARACTERS_OF_AN_ANSWER])


def turns_elsewhere(question: str) -> bool:
    """As "And the dog?" does: it has a subject of its own, and keeps the time."""
    return bool(_ELSEWHERE.search(question) and wording.subject_terms(question) and not _points_back(question))


def only_moves_the_time(rest: str) -> bool:
    """For what is left of "And yesterday?" without its time."""
    return not re.search(r"\w", _ELSEWHERE.sub("", rest))


def _leans_back(question: str) -> bool:
    if wording.is_about_the_whole(question):
        return False
    text = wording.folded(question)
    is_a_fragment = wording.word_count(text) <= (2 if _ENGLISH.search(text) else _WORDS_OF_A_FRAGMENT)
    stands = "happen" in text or any(
        is_so(question) for is_so in (wording.is_about_now, wording.asks_about_visits, wording.asks_who_came)
    )
    return bool(_ELSEWHERE.search(text) or _points_back(question) or (is_a_fragment and not stands))


def _points_back(question: str) -> bool:
    """In "What did the man hold in his hand?", the pronoun points within the question."""
    text = wording.folded(question)
    if len(wording.subject_terms(text)) >= _TERMS_OF_A_NEW_SUBJECT:
        return False
    pronoun = _A_SUBJECT.search(text)
    # In "What did he say about tax?" he is whoever speaks, and the subject is new.
    is_new_speech = wording.asks_what_was_said(text) and wording.subject_terms(wording.without_saying(text))
    is_within = is_new_speech or (pronoun and _SOMETHING_NAMED.search(text[: pronoun.end()]))
    return bool(_AN_OBJECT.search(text) or (pronoun and not is_within))


def _turns_in(entry: object) -> list[Turn]:
    if isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[0], str):
        return [Turn("user", entry[0]), Turn("assistant", str(entry[1]))]
    if not isinstance(entry, Mapping) or not isinstance(entry.get("content"), str):
        raise InputError('each turn of the history is {"role": ..., "content": TEXT}, or a question and its answer')
    if entry.get("role") not in ("user", "assistant"):
        raise InputError(f"a role in the history is user or assistant, not {entry.get('role')!r}; pass system apart")
    return [Turn(entry["role"], entry["content"])]
