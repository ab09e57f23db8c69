"""The paper's GRPO on one stream: roll out a group, reward it, discount it, and update."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from svmem.lab.training import daad
from svmem.lab.training.policy import Policy, log_probabilities
from svmem.lab.training.recipe import Grpo
from svmem.lab.training.rollout import Move, roll_out
from svmem.models.observation import Observation

# Summed over a stream's steps and divided by this. Dividing by the length would favour short streams.
_STEPS_PER_UNIT_LOSS = 100
_ACTIVATIONS_PER_PASS = 1 << 26


@dataclass(frozen=True)
class Group:
    measures: dict[str, float]
    spread: NDArray[np.float64]
    alpha: NDArray[np.float64]
    """Both for each question."""
    ratios: list[float]
    """D_Jac / std(R) of the questions whose rewards differ. With none, the group was skipped."""


def train_group(
    policy: Policy,
    reference: Policy,
    optimiser: torch.optim.Optimizer,
    observations: Sequence[Observation],
    reward: Callable[[NDArray[np.float64]], NDArray[np.float64]],
    settings: Grpo,
    random: np.random.Generator,
    threshold: float,
) -> Group:
    """`reward` turns final memories (rollouts, K) into rewards (rollouts, questions). `threshold` is lambda."""
    explored = range(settings.capacity, len(observations))
    if settings.explored_steps and len(explored) > settings.explored_steps:
        start = int(random.integers(len(explored) - settings.explored_steps + 1))
        explored = explored[start : start + settings.explored_steps]
    recorded = set(random.permutation(explored)[: settings.trained_steps].tolist())
    rollouts = roll_out(policy, observations, settings.capacity, settings.group_size, random, explored, recorded)

    rewards = reward(rollouts.times)
    diversity, spread = daad.jaccard_diversity(rollouts.times), daad.reward_spread(rewards)
    alpha = daad.discount(diversity, spread, threshold) if settings.daad else np.ones(len(spread))
    measures = {"reward": float(rewards.mean()), "keep_rate": rollouts.keep_rate, "diversity": diversity}
    if diversity == 0 or not spread.any() or not rollouts.steps:
        return Group(measures, spread, alpha, [])

    advantages = daad.advantages(rewards, alpha)
    weight = len(explored) / _STEPS_PER_UNIT_LOSS * len(rollouts.steps) / len(recorded)
    measures |= _update(policy, reference, optimiser, rollouts.steps, advantages, weight, settings)
    measures["alpha"] = float(alpha[spread > 0].mean())
    return Group(measures, spread, alpha, (diversity / spread[spread > 0]).tolist())


def _update(
    policy: Policy,
    reference: Policy,
    optimiser: torch.optim.Optimizer,
    steps: Sequence[Move],
    advantages: NDArray[np.float64],
    weight: float,
    settings: Grpo,
) -> dict[str, float]:
    config, states = policy.config, len(steps) * len(advantages)
    per_state = (settings.capacity + 2) * (config.feed_forward + 8 * config.width) * config.semantic_layers
    per_pass = max(1, _ACTIVATIONS_PER_PASS // (per_state * len(advantages)))
    chunks = [steps[start : start + per_pass] for start in range(0, len(steps), per_pass)]
    fixed: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
    for _ in range(settings.epochs):
        totals = torch.zeros(2)
        for number, chunk in enumerate(chunks):
            semantic, temporal, dropped = (
                policy.tensor(np.concatenate([getattr(step, name)[step.free] for step in chunk]))
                for name in ("semantic", "temporal", "dropped")
            )
            now = log_probabilities(policy.network(semantic, temporal))
            if number not in fixed:  # in the first epoch, the policy is still the one that sampled
                with torch.no_grad():
                    fixed[number] = now.detach(), log_probabilities(reference.network(semantic, temporal))
            sampled, anchor = fixed[number]
            ratio = (now - sampled).gather(1, dropped[:, None])[:, 0].exp()
            advantage = policy.tensor(np.concatenate([advantages[step.free] for step in chunk], dtype=np.float32))
            kl, entropy = (now.exp() * (now - anchor)).sum(), -(now.exp() * now).sum()
            gain = clipped_objective(ratio, advantage, settings.clip).sum()
            loss = settings.kl_weight * kl - settings.entropy_weight * entropy - gain
            (loss * weight / states).backward()
            totals += torch.stack([kl, entropy]).detach().cpu() / states
        policy.update(optimiser)
    return dict(zip(("kl", "entropy"), totals.tolist(), strict=True))


def clipped_objective(ratio: torch.Tensor, advantage: torch.Tensor, clip: float) -> torch.Tensor:
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)
