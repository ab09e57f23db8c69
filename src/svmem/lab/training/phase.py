"""Stage 2: one phase of GRPO, and the weights that it leaves."""

import math
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np

from svmem.errors import SvmemError
from svmem.lab.training import branching, daad, grpo
from svmem.lab.training.material import Material
from svmem.lab.training.policy import Policy
from svmem.lab.training.recipe import Grpo
from svmem.lab.training.reward import create_reward
from svmem.lab.training.stage import Stage

_DAAD_WINDOW = 30
_SHUT_ALPHA, _SHUT_SHARE = 0.05, 0.95


def train_phase(material: Material, folder: Path, number: int, start: Policy) -> None:
    """The recipe's phase of that number, counted from 1. The KL term holds the policy near its start."""
    settings = material.recipe.grpo[number - 1]
    validation, reference = material.validation_for(settings), Policy(start.config, start.weights, start.device)
    stage = Stage(folder, start, settings.learning_rate, [material.recipe.seed, number])
    if settings.must_improve and stage.notes["step"] == 0:
        stage.offer(validation(start))

    episodes = material.episodes_for(settings)
    per_step = branching.groups_per_round(settings) if settings.branching else 1
    count, validate_every = (math.ceil(groups / per_step) for groups in (settings.groups, settings.validate_every))
    trained = stage.notes.setdefault("trained", [])
    for step, random in stage.steps(count, "round" if settings.branching else "group"):
        if settings.branching:
            draw = partial(material.draw, episodes, settings.capacity, random)
            done = (step - 1) / count
            stage.log(branching.train_round(stage.policy, reference, stage.optimiser, draw, settings, done, random))
        else:
            _train_group(material, stage, reference, settings, random)
            if len(trained) >= _DAAD_WINDOW or (trained and step == count):
                _check_daad_is_open(stage, settings)
        if step % validate_every == 0 or step == count:
            stage.offer(score := validation(stage.policy))
            stage.log({f"validation/{validation.metric}": score})

    summary = {
        "stage": folder.name,
        validation.metric: stage.notes["validation"],
        "chosen_group": stage.notes["chosen_step"] * per_step,
        "groups": count * per_step,
    }
    if not settings.branching:
        alphas = [group["alpha"] for group in trained]
        summary |= {"skipped_groups": count - len(trained), "mean_alpha": fmean(alphas or [0])}
    stage.finish(stage.best(), summary)


def _train_group(
    material: Material, stage: Stage, reference: Policy, settings: Grpo, random: np.random.Generator
) -> None:
    episode, observations = material.draw(material.episodes_for(settings), settings.capacity, random)
    asks = [episode.asks[index] for index in random.permutation(len(episode.asks))[: settings.questions]]
    reward = partial(create_reward(settings, material.device, material.workers), episode.scenario, asks)
    threshold = daad.fitting_threshold(_ratios(stage)) if settings.daad_lambda is None else settings.daad_lambda
    group = grpo.train_group(
        stage.policy, reference, stage.optimiser, observations, reward, settings, random, threshold
    )
    stage.log(group.measures | ({"lambda": threshold} if settings.daad and threshold < math.inf else {}))
    if group.ratios:
        note = {"alpha": group.measures["alpha"], "widest": float(group.alpha.max()), "ratios": group.ratios}
        stage.notes["trained"].append(note)


def _ratios(stage: Stage) -> list[float]:
    return [ratio for group in stage.notes["trained"][-_DAAD_WINDOW:] for ratio in group["ratios"]]


def _check_daad_is_open(stage: Stage, settings: Grpo) -> None:
    recent = stage.notes["trained"][-_DAAD_WINDOW:]
    shut = sum(group["widest"] < _SHUT_ALPHA for group in recent)
    if settings.daad_lambda is not None and shut >= _SHUT_SHARE * len(recent):
        raise SvmemError(
            f"DAAD shut {shut} of the last {len(recent)} groups, so nothing is being learned: different frames earn "
            f"nearly the same reward. D_Jac / std(R) is typically {median(_ratios(stage)):.3g}, and "
            f"daad_lambda is {settings.daad_lambda:g}. Raise it, leave it out, or use a larger model"
        )
