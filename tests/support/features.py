"""Made-up observations, for selectors on their own."""

import dataclasses

import numpy as np

from svmem import Observation
from svmem.models.senses.marks import WORDS


def timed(times):
    return [Observation(time) for time in times]


def unit_vectors(degrees, sharpness=None):
    angles = np.radians(degrees)
    features = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    return list(map(Observation, range(len(degrees)), features, sharpness or [0.0] * len(degrees), strict=True))


def random_observations(count, seed=0, width=8):
    random = np.random.default_rng(seed)
    features = random.normal(size=(count, width)).astype(np.float32)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    return list(map(Observation, range(count), features, random.uniform(0, 20, count).tolist(), features, strict=True))


def sensed_observations(count, seed=0, width=8):
    """Pictures that stand, return, are added to or are blank, as the senses would tell them."""
    random = np.random.default_rng(seed)
    pictures = random_observations(8, seed, width)
    marks = np.bitwise_and.reduce(random.integers(0, 1 << 64, (4, 8, WORDS), np.uint64))
    marks[1] |= marks[0]
    marks[7] = 0
    frames, shown, held = [], None, 0
    for time in range(count):
        before, shown = shown, shown if time and random.random() < 0.6 else int(random.integers(8))
        held = held + 1 if shown == before else 0
        senses = {"change": 0 if held else 0.1, "held": held, "steadiness": 0.95, "blank": shown == 7}
        frames.append(dataclasses.replace(pictures[shown], time=time, marks=marks[[shown, shown]], **senses))
    return frames


def kept(selector, frames):
    for frame in frames:
        selector.step(frame)
    return sorted(selector.times)
