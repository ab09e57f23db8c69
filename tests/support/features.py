"""Made-up observations, for selectors on their own."""

import numpy as np

from svmem import Observation


def timed(times):
    return [Observation(time) for time in times]


def unit_vectors(degrees, sharpness=None):
    angles = np.radians(degrees)
    features = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    return list(map(Observation, range(len(degrees)), features, sharpness or [0.0] * len(degrees)))


def random_observations(count, seed=0, width=8):
    random = np.random.default_rng(seed)
    features = random.normal(size=(count, width)).astype(np.float32)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    return list(map(Observation, range(count), features, random.uniform(0, 20, count).tolist(), features))


def kept(selector, frames):
    for frame in frames:
        selector.step(frame)
    return sorted(selector.times)
