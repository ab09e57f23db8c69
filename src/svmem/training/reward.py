"""What a final memory is worth: (memories, K) times to (memories, questions) rewards."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from svmem.data.question import Question
from svmem.data.scores import CachedModel
from svmem.data.stream import Ask, Stream
from svmem.training.recipe import Grpo
from svmem.vlm import load_model
from svmem.vlm.local import LocalModel
from svmem.vlm.scoring import Query

Floats = NDArray[np.float64]
Reward = Callable[[Stream, Sequence[Ask], Floats], Floats]


def create_reward(settings: Grpo, device: str) -> Reward:
    if settings.reward == "recall":
        return recall_reward
    return partial(vlm_reward, settings.model, device, settings.answer)


def recall_reward(stream: Stream, asks: Sequence[Ask], memories: Floats) -> Floats:
    """1 where the memory holds the question's evidence."""
    return np.array([[ask.is_held_by(times) for ask in asks] for times in memories.tolist()], float)


def vlm_reward(name: str, device: str, form: str, stream: Stream, asks: Sequence[Ask], memories: Floats) -> Floats:
    """Equation 3: the frozen model's mean log-probability for the tokens of the right answer."""
    model = load_reward_model(name, device)
    model.prepare(stream, set(memories.ravel().tolist()))
    queries = [_query(ask.question, form) for ask in asks]
    return np.array([model.log_probabilities(stream, times, queries) for times in memories.tolist()])[..., 0]


@lru_cache(maxsize=1)
def load_reward_model(name: str, device: str) -> CachedModel:
    model = load_model(name, device=device)
    assert isinstance(model, LocalModel)
    return CachedModel(model)


def _query(question: Question, form: str) -> Query:
    if form == "letter" and question.right_option is not None:
        return Query(question.prompt, (question.letters[question.right_option],))
    return Query(question.text, (question.answer,))
