"""Stage 1: each branch learns its own teacher's labels, also in the states that the agent itself reaches."""

import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np
import torch
from torch.nn import functional

from svmem.common.progress import activity
from svmem.errors import InputError
from svmem.lab.training.episodes import Episode
from svmem.lab.training.material import Material
from svmem.lab.training.policy import Policy
from svmem.lab.training.rollout import play
from svmem.lab.training.stage import Stage
from svmem.lab.training.states import Draw, States, batches
from svmem.lab.training.teachers import (
    RelevanceAndNovelty,
    Teacher,
    calibrated_threshold,
    coverage_labels,
    merge_labels,
)
from svmem.lab.training.validation import Validation
from svmem.models.observation import Observation
from svmem.selectors.agent.network import Scores, act
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.slots import Mask, Rows

_CALIBRATION_STREAMS = 12


def train_cold_start(material: Material, folder: Path) -> None:
    settings, seed = material.recipe.cold_start, material.recipe.seed
    stage = Stage(folder, Policy.untrained(material.config, seed, material.device), settings.learning_rate, [seed, 0])
    teacher_for = _semantic_teachers(material)
    for round_, random in stage.steps(settings.rounds, "round"):
        examples = []
        for _ in range(settings.streams_per_round):
            capacity = int(random.choice(settings.capacities))
            episode, observations = material.draw(material.episodes, capacity, random)
            teacher = teacher_for(episode)
            examples.append(collect(stage.policy, observations, teacher, capacity, settings.states_per_stream, random))
        losses = []
        for step, batch in enumerate(batches(examples, settings.steps_per_round, settings.batch_size, random)):
            done = (round_ - 1 + step / settings.steps_per_round) / settings.rounds
            stage.optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 + math.cos(math.pi * done)) / 2
            losses.append(imitate(stage.policy, stage.optimiser, batch))
        stage.log({name: fmean(loss[name] for loss in losses) for name in (losses[0] if losses else ())})

    if not stage.optimiser.state:
        raise InputError(
            "every frame of these videos was a repeat or a blank, which go by rule, so there is nothing to learn; "
            "add videos that show more, or lower cold_start.capacities"
        )
    with activity("Tuning the mixing weights"):
        validation = material.validation_for(None)
        score = _tune_mixing(stage.policy, settings.mixing_weights, validation)
    stage.finish(stage.policy, {"stage": folder.name, validation.metric: score})


def collect(
    policy: Policy,
    observations: Sequence[Observation],
    teacher: Teacher,
    capacity: int,
    states: int,
    random: np.random.Generator,
) -> States:
    """Four memories play the stream, led by each teacher, the greedy agent and the sampling agent.

    Every video gives the temporal teacher the same trajectory, so cloning it alone would drift.
    Steps are drawn evenly in log t, as late ones are nearly all "discard".
    """
    slots = SLOTS[policy.config.preset](policy.config, capacity)
    slots.branch(4)
    draw = Draw(states, random)

    def decide(_: int, free: Mask) -> Rows:
        tokens = slots.tokens()
        semantic_labels, temporal_labels = teacher(slots), coverage_labels(slots)
        example = (*tokens, semantic_labels, temporal_labels)
        draw.offer(tuple(array[free] for array in example), 1 / (capacity + draw.offered))
        scores = policy(*tokens)
        return np.array(
            [semantic_labels[0].argmax(), temporal_labels[1].argmax(), act(scores)[2], act(scores, random)[3]]
        )

    play(slots, observations, decide)
    return draw.states()


def imitate(policy: Policy, optimiser: torch.optim.Optimizer, batch: States) -> dict[str, float]:
    """One step of the optimiser."""
    semantic, temporal, semantic_labels, temporal_labels = map(policy.tensor, batch)
    semantic_scores, temporal_scores = policy.network.branches(semantic, temporal)
    losses = {
        "semantic": imitation_loss(semantic_scores, semantic_labels),
        "temporal": imitation_loss(temporal_scores, temporal_labels),
    }
    (losses["semantic"] + losses["temporal"]).backward()
    policy.update(optimiser)
    return {f"loss/{branch}": loss.item() for branch, loss in losses.items()}


def imitation_loss(scores: Scores, labels: torch.Tensor) -> torch.Tensor:
    """BCE on discarding, plus cross-entropy on the slot over the steps that keep."""
    slot_labels, discard_labels = labels[:, :-1], labels[:, -1]
    slot_loss = -(slot_labels * scores.replace.log_softmax(dim=1)).sum() / slot_labels.sum().clamp(min=1)
    return functional.binary_cross_entropy_with_logits(scores.discard, discard_labels) + slot_loss


def _semantic_teachers(material: Material) -> Callable[[Episode], Teacher]:
    if material.config.preset != "paper":
        return lambda episode: merge_labels
    settings, encoder = material.recipe.cold_start, material.teacher_encoder
    sample = [episode.observations(encoder) for episode in material.episodes.fixed_set(_CALIBRATION_STREAMS)]
    threshold = calibrated_threshold(sample, int(median(settings.capacities)), settings.keep_share)
    return lambda episode: RelevanceAndNovelty(episode.observations(encoder), threshold)


def _tune_mixing(policy: Policy, grid: Sequence[float], validation: Validation) -> float:
    given, scores = policy.config, {}
    pairs = [(given.discard_weight, given.replace_weight), *itertools.product(grid, grid)]
    for discard, replace in dict.fromkeys(pairs):
        policy.configure(given.model_copy(update={"discard_weight": discard, "replace_weight": replace}))
        scores[policy.config] = validation(policy)
    policy.configure(max(scores, key=scores.__getitem__))
    return scores[policy.config]
