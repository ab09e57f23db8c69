"""Stage 2, from top to bottom: draw a stream, roll out a group, reward it, discount it, and update."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
import torch
from numpy.typing import NDArray

from svmem.errors import SvmemError
from svmem.lab.training import daad
from svmem.lab.training.material import Material
from svmem.lab.training.policy import Policy, log_probabilities
from svmem.lab.training.recipe import Grpo
from svmem.lab.training.reward import create_reward
from svmem.lab.training.rollout import Move, roll_out
from svmem.lab.training.stage import Stage
from svmem.models.observation import Observation

# Summed over a stream's steps and divided by this. Dividing by the length would favour short streams.
_STEPS_PER_UNIT_LOSS = 100
_ACTIVATIONS_PER_PASS = 1 << 26
_DAAD_WINDOW = 30
_SHUT_ALPHA, _SHUT_SHARE = 0.05, 0.95


@dataclass(frozen=True)
class Group:
    measures: dict[str, float]
    spread: NDArray[np.float64]
    alpha: NDArray[np.float64]
    """Both for each question."""
    ratio: float | None
    """The least D_Jac / std(R) among the questions; None if the group was skipped as either was 0."""


def train_phase(material: Material, folder: Path, number: int, start: Policy, reference: Policy) -> None:
    """The recipe's phase of that number, counted from 1. `reference` is what the KL term holds the policy near."""
    settings, validation = material.recipe.grpo[number - 1], material.validation
    episodes, reward = material.episodes_for(settings), create_reward(settings, material.device, material.workers)
    stage = Stage(folder, start, settings.learning_rate, [material.recipe.seed, number])
    if settings.must_improve and stage.notes["step"] == 0:
        stage.offer(validation(start))

    trained: list[list[float]] = stage.notes.setdefault("trained", [])
    for step, random in stage.steps(settings.groups, "group"):
        episode, observations = material.draw(episodes, settings.capacity, random)
        asks = [episode.asks[index] for index in random.permutation(len(episode.asks))[: settings.questions]]
        reward_of = partial(reward, episode.scenario, asks)
        group = train_group(stage.policy, reference, stage.optimiser, observations, reward_of, settings, random)

        stage.log(group.measures)
        if group.ratio is not None:
            trained.append([group.measures["alpha"], float(group.alpha.max()), group.ratio])
        if len(trained) >= _DAAD_WINDOW or (trained and step == settings.groups):
            _check_daad_is_open(trained[-_DAAD_WINDOW:], settings)
        if step % settings.validate_every == 0 or step == settings.groups:
            stage.offer(score := validation(stage.policy))
            stage.log({f"validation/{validation.metric}": score})

    summary = {
        "stage": folder.name,
        validation.metric: stage.notes["validation"],
        "chosen_group": stage.notes["chosen_step"],
        "groups": settings.groups,
        "skipped_groups": settings.groups - len(trained),
        "mean_alpha": fmean([alpha for alpha, *_ in trained] or [0]),
    }
    stage.finish(stage.best(), summary)


def train_group(
    policy: Policy,
    reference: Policy,
    optimiser: torch.optim.Optimizer,
    observations: Sequence[Observation],
    reward: Callable[[NDArray[np.float64]], NDArray[np.float64]],
    settings: Grpo,
    random: np.random.Generator,
) -> Group:
    """`reward` turns final memories (rollouts, K) into rewards (rollouts, questions)."""
    explored = range(settings.capacity, len(observations))
    if settings.explored_steps and len(explored) > settings.explored_steps:
        start = int(random.integers(len(explored) - settings.explored_steps + 1))
        explored = explored[start : start + settings.explored_steps]
    recorded = set(random.permutation(explored)[: settings.trained_steps].tolist())
    rollouts = roll_out(policy, observations, settings.capacity, settings.group_size, random, explored, recorded)

    rewards = reward(rollouts.times)
    diversity, spread = daad.jaccard_diversity(rollouts.times), daad.reward_spread(rewards)
    alpha = daad.discount(diversity, spread, settings.daad_lambda) if settings.daad else np.ones(len(spread))
    measures = {"reward": float(rewards.mean()), "keep_rate": rollouts.keep_rate, "diversity": diversity}
    if diversity == 0 or not spread.any():
        return Group(measures, spread, alpha, None)

    advantages = daad.advantages(rewards, alpha)
    weight = len(explored) / _STEPS_PER_UNIT_LOSS
    measures |= _update(policy, reference, optimiser, rollouts.steps, advantages, weight, settings)
    return Group(measures | {"alpha": float(alpha.mean())}, spread, alpha, diversity / float(spread.max()))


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
                policy.tensor(np.concatenate([getattr(step, name) for step in chunk]))
                for name in ("semantic", "temporal", "dropped")
            )
            now = log_probabilities(policy.network(semantic, temporal))
            if number not in fixed:  # in the first epoch, the policy is still the one that sampled
                with torch.no_grad():
                    fixed[number] = now.detach(), log_probabilities(reference.network(semantic, temporal))
            sampled, anchor = fixed[number]
            ratio = (now - sampled).gather(1, dropped[:, None])[:, 0].exp()
            advantage = policy.tensor(advantages.astype(np.float32)).repeat(len(chunk))
            kl, entropy = (now.exp() * (now - anchor)).sum(), -(now.exp() * now).sum()
            loss = settings.kl_weight * kl - clipped_objective(ratio, advantage, settings.clip).sum()
            (loss * weight / states).backward()
            totals += torch.stack([kl, entropy]).detach().cpu() / states
        policy.update(optimiser)
    return dict(zip(("kl", "entropy"), totals.tolist(), strict=True))


def clipped_objective(ratio: torch.Tensor, advantage: torch.Tensor, clip: float) -> torch.Tensor:
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def _check_daad_is_open(recent: Sequence[Sequence[float]], settings: Grpo) -> None:
    shut = sum(widest < _SHUT_ALPHA for _, widest, _ in recent)
    if shut >= _SHUT_SHARE * len(recent):
        raise SvmemError(
            f"DAAD shut {shut} of the last {len(recent)} groups, so nothing is being learned: different frames earn "
            f"nearly the same reward. D_Jac / std(R) is typically {median(ratio for *_, ratio in recent):.3g}, and "
            f"daad_lambda is {settings.daad_lambda:g}. Raise it, set daad = false, or use a larger model"
        )
