"""What a final memory is worth: (memories, K) times to (memories, questions) rewards."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from svmem.lab.data.question import Question
from svmem.lab.data.scores import CachedModel
from svmem.lab.data.stream import Ask, Stream
from svmem.lab.training.recipe import Grpo
from svmem.lab.workers import Workers
from svmem.models.vlm import load_model
from svmem.models.vlm.local import LocalModel
from svmem.models.vlm.scoring import Query

Floats = NDArray[np.float64]
Reward = Callable[[Stream, Sequence[Ask], Floats], Floats]


def create_reward(settings: Grpo, device: str, workers: Workers) -> Reward:
    if settings.reward == "recall":
        return recall_reward
    return partial(vlm_reward, settings.model, device, settings.answer, workers)


def recall_reward(stream: Stream, asks: Sequence[Ask], memories: Floats) -> Floats:
    """1 where the memory holds the question's evidence."""
    return np.array([[ask.is_held_by(times) for ask in asks] for times in memories.tolist()], float)


def vlm_reward(
    name: str, device: str, form: str, workers: Workers, stream: Stream, asks: Sequence[Ask], memories: Floats
) -> Floats:
    """Equation 3: the frozen model's mean log-probability for the tokens of the right answer."""
    sets = [tuple(times) for times in memories.tolist()]
    distinct, frames = list(dict.fromkeys(sets)), np.unique(memories)
    shares = [share.tolist() for share in np.array_split(frames, min(workers.count, len(frames)))]
    workers.map(partial(_prepare, name, device, stream), shares)
    queries = [_query(ask.question, form) for ask in asks]
    scores = dict(zip(distinct, workers.map(partial(_score, name, device, stream, queries), distinct), strict=True))
    return np.array([scores[times] for times in sets])[..., 0]


def check_reward_model(name: str, device: str, workers: Workers) -> None:
    workers.map(partial(_try_model, device), [name])


@lru_cache(maxsize=1)
def load_reward_model(name: str, device: str) -> CachedModel:
    model = load_model(name, device=device)
    assert isinstance(model, LocalModel)
    return CachedModel(model)


def _try_model(device: str, name: str) -> None:
    load_reward_model(name, device)


def _prepare(name: str, device: str, stream: Stream, times: Sequence[float]) -> None:
    load_reward_model(name, device).prepare(stream, times)


def _score(name: str, device: str, stream: Stream, queries: list[Query], times: Sequence[float]) -> list[list[float]]:
    return load_reward_model(name, device).log_probabilities(stream, times, queries)


def _query(question: Question, form: str) -> Query:
    if form == "letter" and question.right_option is not None:
        return Query(question.prompt, (question.letters[question.right_option],))
    return Query(question.text, (question.answer,))
