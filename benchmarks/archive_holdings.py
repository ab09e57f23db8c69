"""What the default archive holds of lectures and doors, and how often a search finds support for a question.

python -m benchmarks.archive_holdings TRACKS [--split test]
"""

import dataclasses
import json
from collections import defaultdict
from pathlib import Path

from scipy.stats import binomtest

from benchmarks.common import parser, scenarios_of
from svmem.lab.data.question import LabelledQuestion
from svmem.lab.data.scenario import Ask
from svmem.lab.evaluation.archive_replay import ArchiveReplay
from svmem.memory import Settings
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder

LEAST_SLIDE_SECONDS = 5


def replays(tracks, split, names):
    """Each stream of these tracks as it is at its end, with the questions on things that it lacks among its asks."""
    written = Path(__file__).with_name("support-train.jsonl").read_text().splitlines() * (split == "train")
    given = map(json.loads, (tracks / "real/absent.jsonl").read_text().splitlines())
    absent = [*map(json.loads, written), *(row | {"video": f"real/{row['video']}"} for row in given)]
    for scenario in scenarios_of(tracks, split, names):
        end, (clip, *others) = max(ask.time for ask in scenario.asks), scenario.clips
        rows = [row for row in absent if tracks / row["video"] == clip.path and not others]
        asks = [Ask(end, LabelledQuestion("", "", (), row["question"], "", kind=row["kind"]), clip, ()) for row in rows]
        scenario = dataclasses.replace(scenario, asks=[ask for ask in scenario.asks if ask.time == end] + asks)
        yield (
            scenario,
            ArchiveReplay(scenario, scenario.observations(load_encoder()), Settings().archive, DEFAULT_ENCODER),
        )


def share(outcomes):
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return f"{sum(outcomes)} of {len(outcomes)} ({low:.0%} to {high:.0%})"


def slides_held(scenario, times):
    """Every page counts, also a step of a build."""
    pages = json.loads(scenario.clips[0].path.with_suffix(".pages.json").read_text()).values()
    shown = [
        page["spans"] for page in pages if sum(last + 1 - first for first, last in page["spans"]) >= LEAST_SLIDE_SECONDS
    ]
    return [any(first <= time <= last for first, last in spans for time in times) for spans in shown]


def main(tracks, split):
    held, unsupported = defaultdict(list), defaultdict(list)
    for scenario, replay in replays(tracks, split, ["single", "playlist", "lectures", "doors", "real"]):
        times = [moment.time for state in replay.states.values() for moment in state.moments]
        if scenario.track == "lectures":
            held["slides"] += (slides := slides_held(scenario, times))
            print(f"{scenario.id}: {len(slides)} slides, {len(times)} moments")
        if scenario.track == "doors":
            held["visits"] += [ask.is_held_by(times) for ask in scenario.asks if ask.evidence]
        for ask in scenario.asks:
            group = ask.question.kind if ask.question.kind in ("absent", "brief", "speech") else scenario.track
            if ask.question.kind != "slide":
                unsupported[group].append(not replay.evidence(ask, times[:1], 16).is_supported)
    for name, outcomes in held.items():
        print(f"{name} held: {share(outcomes)}")
    for name, outcomes in unsupported.items():
        print(f"not found, {name}: {share(outcomes)}")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--split", default="test", choices=["train", "test"])
    main(**vars(options.parse_args()))
