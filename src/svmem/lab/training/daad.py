"""Diversity-aware advantage discounting: equations 4 to 6."""

import itertools
from collections.abc import Iterable
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def jaccard_diversity(memories: Iterable[Iterable[float]]) -> float:
    """Equation 4: the mean Jaccard distance between two of the final memories."""
    pairs = itertools.combinations(map(frozenset, memories), 2)
    return fmean(1 - len(first & second) / len(first | second) for first, second in pairs)


def reward_spread(rewards: Floats) -> Floats:
    """The standard deviation over rollouts. Equal rewards give exactly 0, whatever the rounding."""
    return np.where(np.ptp(rewards, axis=0) > 0, rewards.std(axis=0), 0)


def discount(diversity: float, spread: Floats, threshold: float) -> Floats:
    """Equation 5: alpha, which is near 0 where different memories earn much the same reward."""
    ratio = np.divide(diversity, spread, out=np.full(np.shape(spread), np.inf), where=spread > 0)
    return 0.5 + 0.5 * np.tanh((threshold - ratio) / 2)


def advantages(rewards: Floats, alpha: Floats) -> Floats:
    """Equation 6 for each question, then their mean. `rewards` is (rollouts, questions)."""
    spread = reward_spread(rewards)
    standard = np.divide(rewards - rewards.mean(axis=0), spread, out=np.zeros(rewards.shape), where=spread > 0)
    return (alpha * standard).mean(axis=1)
