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
    """Each kind of stream counts equally."""

    def __init__(self, episodes: list[Episode], encoder: Encoder, capacity: int, reward: Reward) -> None:
        self._encoder, self._capacity, self._reward = encoder, capacity, reward
        self.metric = "recall" if reward is recall_reward else "reward"
        self._cases = []
        for episode in episodes:
            with_evidence = [ask for ask in episode.asks if ask.evidence]
            if asks := with_evidence if reward is recall_reward else episode.asks[:_QUESTIONS_FOR_A_MODEL]:
                self._cases.append((episode, asks))

    def __call__(self, policy: Policy) -> float:
        """0 if there is nothing to judge by."""
        by_kind: dict[str, list[float]] = defaultdict(list)
        for episode, asks in self._cases:
            memory = roll_out(policy, episode.observations(self._encoder), self._capacity).times
            by_kind[episode.kind] += self._reward(episode.scenario, asks, memory)[0].tolist()
        return fmean(map(fmean, by_kind.values())) if by_kind else 0.0
