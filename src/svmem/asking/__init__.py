"""The one path from a question to its evidence, a prompt and an answer; and search, which is its first half."""

from svmem.asking.answering import Answer, answer, read_ahead, reply_to
from svmem.asking.evidence import Evidence, check_askable, evidence_for, gather_evidence
from svmem.asking.question import Question
from svmem.asking.search import Hit, search

__all__ = [
    "Answer",
    "Evidence",
    "Hit",
    "Question",
    "answer",
    "check_askable",
    "evidence_for",
    "gather_evidence",
    "read_ahead",
    "reply_to",
    "search",
]
