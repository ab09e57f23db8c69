"""Diversity-aware advantage discounting: equations 4 to 6."""

import itertools
import math
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_OPEN_SHARE, _FEWEST_RATIOS = 0.75, 12


def jaccard_diversity(memories: Iterable[Iterable[float]]) -> float:
    """Equation 4: the mean Jaccard distance between two of the final memories."""
    pairs = itertools.combinations(map(frozenset, memories), 2)
    return fmean(1 - len(first & second) / len(first | second) for first, second in pairs)


def reward_spread(rewards: Floats) -> Floats:
    """The standard deviation over rollouts. Equal rewards give exactly 0, whatever the rounding."""
    return np.where(np.ptp(rewards, axis=0) > 0, rewards.std(axis=0), 0)


def discount(diversity: float, spread: Floats, threshold: float) -> Floats:
    """Equation 5: alpha, which is near 0 where different memories earn much the same reward."""
    ratio = np.divide(diversity, spread, out=np.zeros(np.shape(spread)), where=spread > 0)
    return np.where(spread > 0, 0.5 + 0.5 * np.tanh((threshold - ratio) / 2), 0)


def fitting_threshold(ratios: Sequence[float]) -> float:
    """The lambda that discounts the quarter of these D_Jac / std(R) that are highest.

    The ratio's scale is the reward's: with rewards of 0 or 1 it cannot pass 6, so a fixed 40 would never act.
    """
    return float(np.quantile(ratios, _OPEN_SHARE)) if len(ratios) >= _FEWEST_RATIOS else math.inf


def advantages(rewards: Floats, alpha: Floats) -> Floats:
    """Equation 6 for each question, then their mean. `rewards` is (rollouts, questions)."""
    spread = reward_spread(rewards)
    standard = np.divide(rewards - rewards.mean(axis=0), spread, out=np.zeros(rewards.shape), where=spread > 0)
    return (alpha * standard).mean(axis=1)
