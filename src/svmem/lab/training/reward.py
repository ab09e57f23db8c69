"""What a final memory is worth: (memories, K) times to (memories, questions) rewards."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from svmem.lab.data.question import LabelledQuestion
from svmem.lab.data.scenario import Ask, Scenario
from svmem.lab.data.scores import CachedModel, letter_query
from svmem.lab.training.recipe import Grpo
from svmem.lab.workers import Workers
from svmem.models.vlm import load_local
from svmem.models.vlm.scoring import Query

Floats = NDArray[np.float64]
Reward = Callable[[Scenario, Sequence[Ask], Floats], Floats]


def create_reward(settings: Grpo, device: str, workers: Workers) -> Reward:
    if settings.reward == "recall":
        return recall_reward
    return partial(vlm_reward, settings.model, device, settings.answer, workers)


def recall_reward(scenario: Scenario, asks: Sequence[Ask], memories: Floats) -> Floats:
    """1 where the memory holds the question's evidence."""
    return np.array([[ask.is_held_by(times) for ask in asks] for times in memories.tolist()], float)


def vlm_reward(
    name: str, device: str, form: str, workers: Workers, scenario: Scenario, asks: Sequence[Ask], memories: Floats
) -> Floats:
    """Equation 3: the frozen model's mean log-probability for the tokens of the right answer."""
    sets = [tuple(times) for times in memories.tolist()]
    distinct, observations = list(dict.fromkeys(sets)), np.unique(memories)
    shares = [share.tolist() for share in np.array_split(observations, min(workers.count, len(observations)))]
    workers.map(partial(_prepare, name, device, scenario), shares)
    queries = [_query(ask.question, form) for ask in asks]
    scores = dict(zip(distinct, workers.map(partial(_score, name, device, scenario, queries), distinct), strict=True))
    return np.array([scores[times] for times in sets])[..., 0]


def check_reward_model(name: str, device: str, workers: Workers) -> None:
    workers.map(partial(_try_model, device), [name])


@lru_cache(maxsize=1)
def load_reward_model(name: str, device: str) -> CachedModel:
    return CachedModel(load_local(name, device, in_floats=True))


def _try_model(device: str, name: str) -> None:
    load_reward_model(name, device)


def _prepare(name: str, device: str, scenario: Scenario, times: Sequence[float]) -> None:
    load_reward_model(name, device).prepare(scenario, times)


def _score(
    name: str, device: str, scenario: Scenario, queries: list[Query], times: Sequence[float]
) -> list[list[float]]:
    return load_reward_model(name, device).log_probabilities(scenario, times, queries)


def _query(question: LabelledQuestion, form: str) -> Query:
    if form == "letter" and question.right_option is not None:
        return Query(question.prompt, (letter_query(question).answers[question.right_option],))
    return Query(question.text, (question.answer,))
