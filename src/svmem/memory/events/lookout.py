"""Telling a visit from the empty view, by marks, which light hardly changes. docs/events.md says how it was set."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import safetensors.numpy

from svmem.models.observation import Observation
from svmem.models.senses.marks import WORDS, Marks, claimed, differences, missing

_LEAST_MARKS, _OVER_NOISE, _SHARE_THAT_GOES_ON, _SHARE_OF_THE_PEAK = 8, 3.0, 0.5, 0.1
_EVERYWHERE, _MOST_OF_THE_VIEW, _BARS_OF_A_VIEW, _STEADY = 0.6, 0.5, 20, 0.85
_LEARNING_SECONDS, _CALM_SECONDS, _NOISE_SECONDS, _SETTLED_SECONDS = 4.0, 8.0, 15.0, 20.0
_GONE_SECONDS, _STAYS_SECONDS, _LONGEST_SECONDS = 3.0, 30.0, 600.0
_LOOKS_IN_A_GENERATION, _MOST_NOISE, _SHARE_LEFT_BEHIND = 4, 40, 0.3


def _no_marks() -> Marks:
    return np.zeros((2, WORDS), np.uint64)


@dataclass(frozen=True)
class Lookout:
    """Like a selector, it sees an observation and its own state. It never changes: a frame makes a new one."""

    began: float = math.nan
    time: float = math.nan
    older: Marks = field(default_factory=_no_marks)
    newer: Marks = field(default_factory=_no_marks)
    """The empty view, in two generations. Each claims what all its looks did, and answers for what any did."""
    looks: int = 0
    learnt_at: float = math.nan
    """When the older began."""
    renewed_at: float = math.nan
    upset_at: float = math.nan
    """When most of the picture last changed at once."""
    calm: float = 1.0
    """The share of the picture that has lately kept still, visits apart."""
    noise: float = 0.0
    """By how many marks the empty view has lately differed from itself."""
    excess: float = 0.0
    """By how many the last frame does, if it shows a visit."""
    peak: float = 0.0
    """The most of the present visit. 0 if there is none."""
    came_at: float = math.nan
    seen_at: float = math.nan
    moved_at: float = math.nan
    posed: Marks = field(default_factory=_no_marks)
    """The picture when it last moved."""

    @property
    def view(self) -> Marks:
        return _joined(self.older, self.newer)

    @property
    def is_watching(self) -> bool:
        """Whether a visit can begin."""
        return self.calm >= _STEADY and self.time - self.began >= _LEARNING_SECONDS

    @property
    def is_keen(self) -> bool:
        """Whether it would notice an ordinary one. In a view that is never empty, people pass for noise."""
        return self.is_watching and self.noise <= _MOST_NOISE

    def then(self, observation: Observation) -> Self:
        time = observation.time
        if math.isnan(self.time):
            return replace(self, began=time, time=time, upset_at=time)._anew(observation)
        view = self.view
        apart = differences(observation.marks, view) if observation.change or self.peak else 0.0
        bar = max(_LEAST_MARKS, _OVER_NOISE * self.noise)
        if self.peak:
            return replace(self, time=time)._during(observation, apart, bar)

        elapsed, lost = time - self.time, float(missing(view, observation.marks))
        calm = self.calm + (1 - observation.change - self.calm) * -math.expm1(-min(elapsed, 1) / _CALM_SECONDS)
        idle = replace(self, time=time, calm=calm, noise=self.noise * math.exp(-elapsed / _NOISE_SECONDS))
        is_lost = lost > max(_MOST_OF_THE_VIEW * float(claimed(view)), _BARS_OF_A_VIEW * bar)
        # Light leaves the view's detail, or only takes it away. Someone right at the lens puts other detail there.
        is_hidden = is_lost and apart - lost >= _BARS_OF_A_VIEW * bar and time - self.upset_at >= _SETTLED_SECONDS
        if (observation.change > _EVERYWHERE or is_lost) and not (is_hidden and self.is_keen):
            return replace(idle, upset_at=time)._anew(observation)  # a lamp, night mode, or a camera that moves
        if apart >= bar and self.is_watching:
            return replace(self, time=time, came_at=time, moved_at=time, posed=observation.marks)._seeing(apart)
        return replace(idle, noise=max(idle.noise, apart))._learning(observation)

    def without_the_older(self) -> Self:
        return replace(self, older=self.newer, learnt_at=self.renewed_at)

    def _during(self, observation: Observation, apart: float, bar: float) -> Self:
        time = observation.time
        if apart < max(_SHARE_THAT_GOES_ON * bar, _SHARE_OF_THE_PEAK * self.peak):
            is_over = time - self.seen_at >= _GONE_SECONDS
            return replace(self, excess=0.0, peak=0.0)._learning(observation) if is_over else replace(self, excess=0.0)
        if differences(observation.marks, self.posed) >= bar:
            self = replace(self, moved_at=time, posed=observation.marks)
        is_left_behind = apart < _SHARE_LEFT_BEHIND * self.peak
        if time - self.moved_at >= (_GONE_SECONDS if is_left_behind else _STAYS_SECONDS):  # a parcel joins the view
            return replace(self, seen_at=self.moved_at)._anew(observation)
        if time - self.came_at >= _LONGEST_SECONDS:  # and what never ends is the scene itself
            return replace(self, noise=apart / _OVER_NOISE, calm=observation.steadiness)._anew(observation)
        return self._seeing(apart)

    def _seeing(self, apart: float) -> Self:
        return replace(self, excess=apart, peak=max(self.peak, apart), seen_at=self.time)

    def _anew(self, observation: Observation) -> Self:
        marks, time = observation.marks, observation.time
        fresh = replace(self, older=marks, newer=marks, looks=1, learnt_at=time, renewed_at=time)
        return replace(fresh, excess=0.0, peak=0.0, posed=_no_marks())

    def _learning(self, observation: Observation) -> Self:
        marks, time = observation.marks, observation.time
        if not observation.change and time - self.renewed_at < _STAYS_SECONDS:
            return self
        if self.looks < _LOOKS_IN_A_GENERATION and time - self.renewed_at < _STAYS_SECONDS:
            return replace(self, newer=_joined(self.newer, marks), looks=self.looks + 1, posed=_no_marks())
        return replace(self, older=self.newer, newer=marks, looks=1, learnt_at=self.renewed_at, renewed_at=time)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({one.name: np.array(getattr(self, one.name)) for one in fields(self)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = safetensors.numpy.load(data)
        values: dict[str, Any] = {key: one.reshape(2, WORDS) if one.ndim else one.item() for key, one in arrays.items()}
        return cls(**values)


def _joined(one: Marks, other: Marks) -> Marks:
    return np.stack([one[0] & other[0], one[1] | other[1]])
