"""What the stages of a run learn from and are judged on."""

from functools import cached_property

import numpy as np

from svmem.errors import InputError, SvmemError
from svmem.lab.data.preparation import cache_features, check_readable
from svmem.lab.training.episodes import Episode, Episodes, Questions, split, usable
from svmem.lab.training.recipe import Grpo, Recipe
from svmem.lab.training.reward import create_reward, recall_reward
from svmem.lab.training.validation import Validation
from svmem.lab.workers import Workers
from svmem.models.encoder import Encoder, load_encoder
from svmem.models.hub import canonical_name
from svmem.models.observation import Observation
from svmem.selectors.agent.config import AgentConfig

_VALIDATION_CAPACITY = 16


class Material:
    def __init__(self, questions: Questions, recipe: Recipe, device: str, workers: Workers) -> None:
        self.recipe, self.device, self.workers = recipe, device, workers
        if recipe.data.most_videos is None:
            check_readable(questions, workers)
        self.videos = usable(questions, [recipe.data, *(phase.data for phase in recipe.grpo if phase.data)])
        if not self.videos:
            Episodes(questions, recipe.data)  # raises, and says why
        self._training, self._held_out = split(self.videos, recipe.data)
        self.episodes = Episodes(self._training, recipe.data)
        for phase in recipe.grpo:
            self.episodes_for(phase)

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(canonical_name(self.recipe.agent.encoder), self.device)

    @cached_property
    def teacher_encoder(self) -> Encoder:
        name = self.recipe.cold_start.teacher_encoder
        return load_encoder(canonical_name(name), self.device) if name else self.encoder

    @cached_property
    def config(self) -> AgentConfig:
        width = len(next(iter(self.videos)).observations(self.encoder)[0].feature)
        return self.recipe.agent.model_copy(update={"encoder": self.encoder.name, "feature_width": width})

    def cache_features(self) -> None:
        for encoder in dict.fromkeys([self.encoder, self.teacher_encoder]):
            if others := cache_features(self.videos, encoder.name, self.device, self.workers) - {encoder.runtime}:
                raise SvmemError(
                    f"a worker encodes with {others.pop()}, but this machine with {encoder.runtime}, so their "
                    "features differ; train on nodes of one kind"
                )

    def validation_for(self, phase: Grpo | None) -> Validation:
        """A phase is judged as it is trained: on its streams, at its K, by its reward. The cold start is by recall."""
        data, phases = (phase and phase.data) or self.recipe.data, self.recipe.grpo
        # A few held-out videos may all be short, and are then judged as they are.
        shortest = min(data.min_seconds, max(clip.length for clip in self._held_out))
        episodes = Episodes(self._held_out, data.model_copy(update={"min_seconds": shortest}))
        streams = episodes.fixed_set(data.validation_streams)
        has_evidence = any(ask.evidence for episode in streams for ask in episode.asks)
        judged_as = phase or (phases[-1] if phases and not has_evidence else None)
        reward = create_reward(judged_as, self.device, self.workers) if judged_as else recall_reward
        return Validation(streams, self.encoder, phase.capacity if phase else _VALIDATION_CAPACITY, reward)

    def episodes_for(self, phase: Grpo) -> Episodes:
        questions = self._training
        if phase.reward == "recall":
            questions = {clip: [one for one in asked if one.evidence] for clip, asked in questions.items()}
            if not (questions := {clip: asked for clip, asked in questions.items() if asked}):
                raise InputError('the reward "recall" needs questions with evidence; use reward = "vlm"')
        return Episodes(questions, phase.data or self.recipe.data)

    def draw(self, episodes: Episodes, capacity: int, random: np.random.Generator) -> tuple[Episode, list[Observation]]:
        for _ in range(100):
            episode = episodes.draw(random)
            if len(observations := episode.observations(self.encoder)) > capacity:
                return episode, observations
        raise InputError(
            f"the streams are too short to fill a memory of {capacity} frames, so there is nothing to learn"
        )
