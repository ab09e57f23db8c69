"""Log-probabilities of given answers. A set of frames is read once, for all the questions on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svmem.errors import ModelError
from svmem.models.vlm.chat_format import VisualTokens, frames_of
from svmem.models.vlm.local import LocalModel


@dataclass(frozen=True)
class Query:
    question: str
    answers: tuple[str, ...]
    """Replies to score. Several may differ only in their last token, as letters do."""


class Scorer:
    def __init__(self, model: LocalModel) -> None:
        if not model.takes_visual_tokens:
            raise ModelError(f"scoring answers needs a SmolVLM2, Qwen3-VL or InternVL model, not {model.name}")
        self.model, self._chat = model, model.chat

    def log_probabilities(
        self, message: Callable[[str], Sequence[str | VisualTokens]], queries: Sequence[Query]
    ) -> list[list[float]]:
        """For each query, each answer's mean log-probability per token. `message` puts a question behind the frames."""
        frames = frames_of(message(""))
        prompts = [self._chat.split(message(query.question)) for query in queries]
        shared, tails = prompts[0][0], [tail for _, tail in prompts]
        answers = [self._answer_tokens(tail, query) for tail, query in zip(tails, queries, strict=True)]
        branches = [self._chat.tokenize(tail) + tokens[0][:-1] for tail, tokens in zip(tails, answers, strict=True)]
        self.model.check_length(len(shared) + max(map(len, branches)), len(frames))
        predictions = self.model.predictions(shared, frames, branches, [len(tokens[0]) for tokens in answers])
        return [
            np.take_along_axis(prediction, np.array(tokens).T, 1).mean(axis=0).tolist()
            for prediction, tokens in zip(predictions, answers, strict=True)
        ]

    def _answer_tokens(self, prompt: str, query: Query) -> list[list[int]]:
        space = "" if prompt[-1].isspace() else " "
        answers = [self._chat.tokenize(space + self._chat.as_text(answer)) for answer in query.answers]
        if any(answer[:-1] != answers[0][:-1] for answer in answers):
            raise ModelError(f"{self.model.name} does not write each of {query.answers} as one token")
        return answers
