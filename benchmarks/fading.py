"""Weeks of real clips, replayed from cached features: what a fading memory still holds of the last hour.

python -m benchmarks.fading FOOTAGE [--selectors agent,distinct] [--days 14]
"""

import dataclasses
import random
from statistics import fmean

import numpy as np

from benchmarks.common import dataset, parser
from svmem.lab.data.scenario import Scenario
from svmem.models.encoder import load_encoder
from svmem.selectors.catalog import create_selector

HOUR, DAY = 3600, 86400
AGES = {"last hour": HOUR, "rest of the last day": DAY, "earlier": np.inf}


def hours_of(questions, count):
    """Each hour plays clips in a new order. Its questions are those on the clips that end within it."""
    draws = random.Random(0)
    for _ in range(count):
        clips = []
        while sum(clip.length for clip in clips) < HOUR:
            clips += draws.sample(list(questions), len(questions))
        scenario = Scenario("hour", "hour", clips)
        yield scenario, [ask for clip in questions for ask in scenario.asks_at(HOUR, clip, questions[clip])]


def measure(name, questions, days, stride=1):
    features = {clip: clip.observations(load_encoder()) for clip in questions}
    running = create_selector(name, 16)
    running.fades = True
    recalls, fresh_recalls, counts = [], [], []
    for hour, (scenario, asks) in enumerate(hours_of(questions, days * 24)):
        start = hour * HOUR
        frames = [frame for clip in scenario.clips for frame in features[clip]][:HOUR]
        frames = [dataclasses.replace(frames[second], time=start + second) for second in range(0, HOUR, stride)]
        for frame in frames:
            running.step(frame)
        if hour >= (days - 1) * 24:
            fresh = create_selector(name, 16)
            for frame in frames:
                fresh.step(frame)
            for selector, results in ((running, recalls), (fresh, fresh_recalls)):
                results.append(fmean(ask.is_held_by(time - start for time in selector.times) for ask in asks))
            counts.append(np.histogram(start + HOUR - np.array(running.times), [0, *AGES.values()])[0])
    held = ", ".join(f"{count:.1f} {age}" for count, age in zip(np.mean(counts, axis=0), AGES, strict=True))
    ours, theirs = fmean(recalls), fmean(fresh_recalls)
    print(f"{name}: recall {ours:.1%} against a fresh memory's {theirs:.1%}, ratio {ours / theirs:.2f}; frames: {held}")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--selectors", default="agent")
    options.add_argument("--days", type=int, default=14)
    arguments = options.parse_args()
    for selector in arguments.selectors.split(","):
        measure(selector, dataset(arguments.footage, "test").questions, arguments.days)
