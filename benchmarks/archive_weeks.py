"""What a fading archive holds and shows on the last day of a stream of weeks, replayed from cached features.

python -m benchmarks.archive_weeks TRACKS clips|door [--days 14] [--split test]

`clips` plays the clips in a new order each hour, and asks at every fourth hour of the last day. A question counts if
its evidence is held from any time of the period. `door` plays one visit of a door scene every half hour.
"""

import argparse
import dataclasses
import itertools
from collections import defaultdict
from statistics import fmean

from benchmarks.common import dataset, parser, scenarios_of
from benchmarks.fading import DAY, HOUR, hours_of
from svmem.asking import Question
from svmem.asking.evidence import choose_evidence
from svmem.lab.data.question import track_of
from svmem.lab.evaluation.archive_replay import describe_from_clips, no_picture
from svmem.memory import Settings
from svmem.memory.archive import Archive
from svmem.memory.snapshot import Snapshot
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder
from svmem.sources.position import Position

PERIODS = {"the last hour": (0, 1), "yesterday": (24, 48), "last week": (7 * 24, 14 * 24)}
"""In hours before the question."""
SECONDS_BEFORE_A_VISIT, SECONDS_OF_A_STRETCH = 10, 30
"""Visits begin 20 s apart or more."""


def play(archive, observations, start):
    for second, observation in enumerate(observations):
        archive.step(dataclasses.replace(observation, time=start + second), None, no_picture)


def clips(tracks, days, split, shown):
    questions = {clip: asked for clip, asked in dataset(tracks, split).questions.items() if not track_of(asked)}
    features = {clip: clip.observations(load_encoder()) for clip in questions}
    archive, hours, results = Archive(Settings().archive, fades=True), [], defaultdict(list)
    for scenario, asks in hours_of(questions, days * 24):
        play(archive, [one for clip in scenario.clips for one in features[clip]][:HOUR], len(hours) * HOUR)
        hours.append((scenario, {ask.question.id: ask for ask in asks if ask.evidence}))
        if len(hours) > (days - 1) * 24 and len(hours) % 4 == 0:
            for name, (nearest, farthest) in PERIODS.items():
                if len(hours) > nearest:
                    period = range(max(0, len(hours) - farthest), len(hours) - nearest)
                    results[name].append(recalls(archive.state(), hours, period, shown))
    for name, rows in results.items():
        count, stored, of_shown = map(fmean, zip(*rows, strict=True))
        print(f"{name}: {count:.0f} moments, recall {stored:.1%} stored" + f" and {of_shown:.1%} shown" * shown)


def recalls(state, hours, period, shown):
    """How many moments it has of those hours, the recall of all of them, and that of the 16 or fewer that are shown."""

    def holds(name, frames):
        by_hour = itertools.groupby(frames, lambda frame: int(frame.time // HOUR))
        asked = (
            (hours[hour][1].get(name), [frame.time % HOUR for frame in same])
            for hour, same in by_hour
            if hour in period
        )
        groups = [
            [dataclasses.replace(ask, evidence=(one,)).is_held_by(times) for one in ask.evidence]
            for ask, times in asked
            if ask
        ]
        return bool(groups) and all(map(any, itertools.zip_longest(*groups)))

    def describe(moments, _):
        for hour, same in itertools.groupby(moments, lambda moment: int(moment.time // HOUR)):
            if waiting := {one.time % HOUR: one for one in same if not one.picture.description}:
                describe_from_clips(hours[hour][0], waiting, DEFAULT_ENCODER)

    def frames_for(ask):
        question = Question(ask.question.text, since=period.start * HOUR, until=period.stop * HOUR - 1, max_frames=16)
        return choose_evidence(
            question, Snapshot(Settings(), Position(state.last_time), archive=state), describe
        ).frames

    asks = hours[period[-1]][1]
    within = [moment for moment in state.moments if moment.time // HOUR in period]
    of_shown = fmean(holds(name, frames_for(ask)) for name, ask in asks.items()) if shown else 0
    return len(within), fmean(holds(name, within) for name in asks), of_shown


def door(tracks, days, split, shown):
    """The view stands between stretches, which costs nothing to skip."""
    for scenario in scenarios_of(tracks, split, ["doors"])[:2]:
        observations, archive, visits = (
            scenario.observations(load_encoder()),
            Archive(Settings().archive, fades=True),
            [],
        )
        spans = itertools.cycle(sorted({ask.evidence[0][0] for ask in scenario.asks}))
        for start, (first, last) in zip(range(0, days * DAY, HOUR // 2), spans, strict=False):
            begins = max(0, first - SECONDS_BEFORE_A_VISIT)
            play(archive, observations[begins : begins + SECONDS_OF_A_STRETCH], start)
            visits.append((start + first - begins, start + last - begins))
        times = [moment.time for moment in archive.state().moments]
        held = [any(first <= time <= last for time in times) for first, last in visits]
        weeks = ", ".join(
            f"{sum(held[at : at + 336])} of {len(held[at : at + 336])}" for at in range(0, len(held), 336)
        )
        print(f"{scenario.id}: visits held, by week: {weeks}")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("stream", choices=["clips", "door"])
    options.add_argument("--days", type=int, default=14)
    options.add_argument("--split", default="test", choices=["train", "test"])
    options.add_argument("--shown", action=argparse.BooleanOptionalAction, default=True, help="also search")
    arguments = vars(options.parse_args())
    {"clips": clips, "door": door}[arguments.pop("stream")](**arguments)
