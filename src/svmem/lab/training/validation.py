"""Judging a policy as it will be used: by greedy rollouts on videos that it has not trained on."""

from collections import defaultdict
from statistics import fmean

from svmem.lab.training.episodes import Episode
from svmem.lab.training.policy import Policy
from svmem.lab.training.reward import Reward, recall_reward
from svmem.lab.training.rollout import roll_out
from svmem.models.encoder import Encoder

_QUESTIONS_FOR_A_MODEL = 4


class Validation:
    """By evidence recall where questions have evidence, and else by `fallback`. Each kind of stream counts equally."""

    def __init__(self, episodes: list[Episode], encoder: Encoder, capacity: int, fallback: Reward | None) -> None:
        self._capacity = capacity
        has_evidence = any(ask.evidence for episode in episodes for ask in episode.asks)
        self._reward = recall_reward if has_evidence else fallback
        self.metric = "recall" if has_evidence else "reward"
        self._cases = []
        for episode in episodes:
            asks = (
                [ask for ask in episode.asks if ask.evidence] if has_evidence else episode.asks[:_QUESTIONS_FOR_A_MODEL]
            )
            if asks and self._reward:
                self._cases.append((episode, episode.observations(encoder), asks))

    def __call__(self, policy: Policy) -> float:
        """0 if there is nothing to judge by."""
        by_kind: dict[str, list[float]] = defaultdict(list)
        for episode, observations, asks in self._cases:
            assert self._reward
            memory = roll_out(policy, observations, self._capacity).times
            by_kind[episode.kind] += self._reward(episode.scenario, asks, memory)[0].tolist()
        return fmean(map(fmean, by_kind.values())) if by_kind else 0.0
