"""The one path from a question to its evidence, a prompt and an answer; and search, which is its first half."""

from svmem.asking.answering import Answer, answer, reply_to
from svmem.asking.evidence import Evidence, gather_evidence
from svmem.asking.question import Question
from svmem.asking.search import Hit, search

__all__ = ["Answer", "Evidence", "Hit", "Question", "answer", "gather_evidence", "reply_to", "search"]
