"""The stages of a run, from cached features to a checkpoint."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean, median

import numpy as np

from svmem.common.progress import activity
from svmem.errors import InputError, SvmemError
from svmem.lab.data.preparation import cache_features, check_readable
from svmem.lab.training import cold_start, teachers
from svmem.lab.training.episodes import Episode, Episodes, Questions, split, usable
from svmem.lab.training.grpo import train_group
from svmem.lab.training.policy import Policy
from svmem.lab.training.recipe import Grpo, Recipe
from svmem.lab.training.reward import create_reward
from svmem.lab.training.stage import Stage
from svmem.lab.training.validation import Validation
from svmem.lab.workers import Workers
from svmem.models.encoder import Encoder, load_encoder
from svmem.models.hub import canonical_name
from svmem.models.observation import Observation
from svmem.selectors.agent.config import AgentConfig

_DAAD_WINDOW = 30
_SHUT_ALPHA, _SHUT_SHARE = 0.05, 0.95
_CALIBRATION_STREAMS = 12
_VALIDATION_CAPACITY = 16


class Trainer:
    def __init__(self, questions: Questions, recipe: Recipe, device: str, workers: Workers) -> None:
        self._recipe, self._device, self._workers = recipe, device, workers
        if recipe.data.most_videos is None:
            check_readable(questions, workers)
        self.videos = usable(questions, [recipe.data, *(phase.data for phase in recipe.grpo if phase.data)])
        if not self.videos:
            Episodes(questions, recipe.data)  # raises, and says why
        self._training, self._held_out = split(self.videos, recipe.data)
        self._episodes = Episodes(self._training, recipe.data)
        for phase in recipe.grpo:
            self._episodes_for(phase)

    @cached_property
    def _encoder(self) -> Encoder:
        return load_encoder(canonical_name(self._recipe.agent.encoder), self._device)

    @cached_property
    def _teacher_encoder(self) -> Encoder:
        name = self._recipe.cold_start.teacher_encoder
        return load_encoder(canonical_name(name), self._device) if name else self._encoder

    @cached_property
    def config(self) -> AgentConfig:
        width = len(next(iter(self.videos)).observations(self._encoder)[0].feature)
        return self._recipe.agent.model_copy(update={"encoder": self._encoder.name, "feature_width": width})

    def cache_features(self) -> None:
        for encoder in dict.fromkeys([self._encoder, self._teacher_encoder]):
            if others := cache_features(self.videos, encoder.name, self._device, self._workers) - {encoder.runtime}:
                raise SvmemError(
                    f"a worker encodes with {others.pop()}, but this machine with {encoder.runtime}, so their "
                    "features differ; train on nodes of one kind"
                )

    def cold_start(self, folder: Path) -> None:
        settings, seed = self._recipe.cold_start, self._recipe.seed
        stage = Stage(folder, Policy.untrained(self.config, seed, self._device), settings.learning_rate, [seed, 0])
        for round_, random in stage.steps(settings.rounds, "round"):
            examples = []
            for _ in range(settings.streams_per_round):
                capacity = int(random.choice(settings.capacities))
                episode, observations = self._draw(self._episodes, capacity, random)
                teacher = self._teacher(episode)
                examples.append(
                    cold_start.collect(
                        stage.policy, observations, teacher, capacity, settings.states_per_stream, random
                    )
                )
            losses = []
            for step, batch in enumerate(
                cold_start.batches(examples, settings.steps_per_round, settings.batch_size, random)
            ):
                done = (round_ - 1 + step / settings.steps_per_round) / settings.rounds
                stage.optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 + math.cos(math.pi * done)) / 2
                losses.append(cold_start.imitate(stage.policy, stage.optimiser, batch))
            stage.log({name: fmean(loss[name] for loss in losses) for name in losses[0]})

        with activity("Tuning the mixing weights"):
            validation = self._tune_mixing(stage.policy)
        stage.finish(stage.policy, {"stage": folder.name, self._validation.metric: validation})

    def grpo(self, folder: Path, number: int, start: Policy, reference: Policy) -> None:
        settings = self._recipe.grpo[number - 1]
        episodes, reward = self._episodes_for(settings), create_reward(settings, self._device, self._workers)
        stage = Stage(folder, start, settings.learning_rate, [self._recipe.seed, number])
        if settings.must_improve and stage.notes["step"] == 0:
            stage.offer(self._validation(start))
        trained: list[list[float]] = stage.notes.setdefault("trained", [])
        for step, random in stage.steps(settings.groups, "group"):
            episode, observations = self._draw(episodes, settings.capacity, random)
            asks = [episode.asks[index] for index in random.permutation(len(episode.asks))[: settings.questions]]
            group = train_group(
                stage.policy,
                reference,
                stage.optimiser,
                observations,
                partial(reward, episode.scenario, asks),
                settings,
                random,
            )
            stage.log(group.measures)
            if group.ratio is not None:
                trained.append([group.measures["alpha"], float(group.alpha.max()), group.ratio])
            if len(trained) >= _DAAD_WINDOW or (trained and step == settings.groups):
                _check_daad_is_open(trained[-_DAAD_WINDOW:], settings)
            if step % settings.validate_every == 0 or step == settings.groups:
                stage.offer(validation := self._validation(stage.policy))
                stage.log({f"validation/{self._validation.metric}": validation})

        summary = {"stage": folder.name, self._validation.metric: stage.notes["validation"]}
        summary |= {"chosen_group": stage.notes["chosen_step"], "groups": settings.groups}
        summary |= {"skipped_groups": settings.groups - len(trained)}
        stage.finish(stage.best(), summary | {"mean_alpha": fmean([alpha for alpha, *_ in trained] or [0])})

    @cached_property
    def _validation(self) -> Validation:
        data, phases = self._recipe.data, self._recipe.grpo
        # A few held-out videos may all be short, and are then judged as they are.
        shortest = min(data.min_seconds, max(clip.length for clip in self._held_out))
        episodes = Episodes(self._held_out, data.model_copy(update={"min_seconds": shortest}))
        fallback = create_reward(phases[-1], self._device, self._workers) if phases else None
        return Validation(episodes.fixed_set(data.validation_streams), self._encoder, _VALIDATION_CAPACITY, fallback)

    @cached_property
    def _threshold(self) -> float:
        scenarios = [
            episode.observations(self._teacher_encoder) for episode in self._episodes.fixed_set(_CALIBRATION_STREAMS)
        ]
        settings = self._recipe.cold_start
        return teachers.calibrated_threshold(scenarios, int(median(settings.capacities)), settings.keep_share)

    def _teacher(self, episode: Episode) -> teachers.Teacher:
        if self.config.preset == "compact":
            return teachers.merge_labels
        return teachers.RelevanceAndNovelty(episode.observations(self._teacher_encoder), self._threshold)

    def _tune_mixing(self, policy: Policy) -> float:
        given, grid = policy.config, self._recipe.cold_start.mixing_weights
        scores = {}
        for discard, replace in dict.fromkeys(
            [(given.discard_weight, given.replace_weight), *itertools.product(grid, grid)]
        ):
            policy.configure(given.model_copy(update={"discard_weight": discard, "replace_weight": replace}))
            scores[policy.config] = self._validation(policy)
        policy.configure(max(scores, key=scores.__getitem__))
        return scores[policy.config]

    def _episodes_for(self, phase: Grpo) -> Episodes:
        questions = self._training
        if phase.reward == "recall":
            questions = {clip: [one for one in asked if one.evidence] for clip, asked in questions.items()}
            if not (questions := {clip: asked for clip, asked in questions.items() if asked}):
                raise InputError('the reward "recall" needs questions with evidence; use reward = "vlm"')
        return Episodes(questions, phase.data or self._recipe.data)

    def _draw(
        self, episodes: Episodes, capacity: int, random: np.random.Generator
    ) -> tuple[Episode, list[Observation]]:
        for _ in range(100):
            episode = episodes.draw(random)
            if len(observations := episode.observations(self._encoder)) > capacity:
                return episode, observations
        raise InputError(
            f"the streams are too short to fill a memory of {capacity} frames, so there is nothing to learn"
        )


def _check_daad_is_open(recent: Sequence[Sequence[float]], settings: Grpo) -> None:
    shut = sum(widest < _SHUT_ALPHA for _, widest, _ in recent)
    if shut >= _SHUT_SHARE * len(recent):
        raise SvmemError(
            f"DAAD shut {shut} of the last {len(recent)} groups, so nothing is being learned: different frames earn "
            f"nearly the same reward. D_Jac / std(R) is typically {median(ratio for *_, ratio in recent):.3g}, and "
            f"daad_lambda is {settings.daad_lambda:g}. Raise it, set daad = false, or use a larger model"
        )
