"""What the default archive holds of lectures and doors, and whether it tells when each visitor came.

python -m benchmarks.archive_holdings TRACKS [--split test]
"""

import dataclasses
import json
import re
from collections import defaultdict
from pathlib import Path

from scipy.stats import binomtest

from benchmarks.common import parser, scenarios_of
from svmem.common.timecode import parse_time
from svmem.lab.data.question import LabelledQuestion
from svmem.lab.data.scenario import Ask
from svmem.lab.data.transcripts import passages_of_stream
from svmem.lab.evaluation.archive_replay import ArchiveReplay
from svmem.memory import Settings
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder

LEAST_SLIDE_SECONDS = 5
LEFT_OUT = {"reinforcement-learning", "door-2", "door-6", "door-11", "door-13", "door-14"}
"""Of the training split, to save time."""


def replays(tracks, split, names, hears=False):
    """Each stream of these tracks as it is at its end, with the further questions that lie beside this file."""
    files = ["support-train.jsonl", *["speech-train.jsonl"] * hears] * (split == "train")
    written = [line for name in files for line in Path(__file__).with_name(name).read_text().splitlines()]
    given = map(json.loads, (tracks / "real/absent.jsonl").read_text().splitlines())
    absent = [*map(json.loads, written), *(row | {"video": f"real/{row['video']}"} for row in given)]
    for scenario in (one for one in scenarios_of(tracks, split, names) if one.id not in LEFT_OUT):
        end, (clip, *others) = max(ask.time for ask in scenario.asks), scenario.clips
        rows = [row for row in absent if tracks / row["video"] == clip.path and not others]
        questions = [LabelledQuestion("", "", (), row["question"], "", kind=row["kind"]) for row in rows]
        asks = [Ask(end, one, clip, (), row.get("evidence", ())) for one, row in zip(questions, rows, strict=True)]
        scenario = dataclasses.replace(scenario, asks=[ask for ask in scenario.asks if ask.time == end] + asks)
        passages = passages_of_stream(scenario, None, Settings().speech_model) if hears else []
        observations = scenario.observations(load_encoder())
        yield scenario, ArchiveReplay(scenario, observations, Settings().archive, DEFAULT_ENCODER, passages)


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
    held = defaultdict(list)
    for scenario, replay in replays(tracks, split, ["lectures", "doors"]):
        times = [moment.time for state in replay.states.values() for moment in state.moments]
        if scenario.track == "lectures":
            held["slides held"] += (slides := slides_held(scenario, times))
            print(f"{scenario.id}: {len(slides)} slides, {len(times)} moments")
            continue
        for ask in (ask for ask in scenario.asks if ask.evidence):
            named = list(map(parse_time, re.findall(r"[\d:]+", replay.evidence(ask, times[:1], 16).sightings)))
            held["visits held"].append(ask.is_held_by(times))
            held["visits whose time, and no other, answers When?"].append(all(ask.is_held_by([one]) for one in named))
    for name, outcomes in held.items():
        print(f"{name}: {share(outcomes)}")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--split", default="test", choices=["train", "test"])
    main(**vars(options.parse_args()))
