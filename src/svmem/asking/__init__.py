"""The one path from a question to its evidence, a prompt and an answer."""

from svmem.asking.answering import Answer, answer
from svmem.asking.evidence import gather_evidence
from svmem.asking.question import Question

__all__ = ["Answer", "Question", "answer", "gather_evidence"]
