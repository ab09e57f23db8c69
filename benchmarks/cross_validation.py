"""The agent, its cold start and every online rule on the training streams. Each question is judged by an agent that
never trained on its video. It resumes, and two runs with `--folds` can share the work.

python -m benchmarks.cross_validation TRACKS RUNS [--folds 0,1]
"""

import dataclasses
import pickle
from pathlib import Path

import numpy as np

from benchmarks.common import TRACKS, dataset, parser, scenarios_of
from svmem.lab.data.scenario import Scenario
from svmem.lab.evaluation.metrics import differences, estimate, grouped, outcomes
from svmem.lab.evaluation.plan import BASELINE, Plan
from svmem.lab.evaluation.run import evaluate
from svmem.lab.evaluation.table import format_lead
from svmem.lab.training.episodes import split
from svmem.lab.training.recipe import read_recipe
from svmem.lab.training.run import train
from svmem.selectors import RULES

PLAYS, LEFT_OUT = 3, 0.1
STAGES = {"cold start": "cold-start", "agent": "grpo-1"}


@dataclasses.dataclass(frozen=True)
class Thinned(Scenario):
    """One frame more or less changes all later choices, and that noise would hide a gain of a few points."""

    play: int = 0

    def observations(self, encoder):
        whole = super().observations(encoder)
        draws = np.random.default_rng(self.play).random(len(whole))
        return [one for one, draw in zip(whole, draws, strict=True) if draw >= LEFT_OUT]


def records_of(selectors, scenarios, file):
    if not file.exists():
        plays = [Thinned(s.id, s.track, s.clips, s.asks, play) for s in scenarios for play in range(PLAYS)]
        file.write_bytes(pickle.dumps(evaluate(plays, Plan(tuple(selectors), (16,), seeds=1))))
    return grouped(pickle.loads(file.read_bytes()), lambda record: record.selector)


def held_out_records(questions, scenarios, runs, fold):
    """The VideoLLM phase is left out. GRPO's last weights are taken, so the held-out videos choose nothing."""
    recipe, folder = read_recipe("compact"), runs / f"fold-{fold}"
    data = recipe.data.model_copy(update={"validation_fold": fold})
    train(questions, recipe.model_copy(update={"data": data, "grpo": recipe.grpo[:1]}), folder)
    held_out = {clip.path for clip in split(questions, data)[1]}
    narrowed = [dataclasses.replace(s, asks=[ask for ask in s.asks if ask.clip.path in held_out]) for s in scenarios]
    stages = {name: str(folder / stage) for name, stage in STAGES.items()}
    found = records_of(stages.values(), [s for s in narrowed if s.asks], runs / f"fold-{fold}.pickle")
    return {name: found[stage] for name, stage in stages.items()}


def by_track(records):
    tracks = grouped(records, lambda record: record.track)
    return [outcomes(tracks[track], "recall") for track in TRACKS]


def main(tracks, runs, folds):
    questions, scenarios = dataset(tracks, "train").questions, scenarios_of(tracks, "train")
    pooled = {name: [] for name in reversed(STAGES)}
    for fold in map(int, folds.split(",")) if folds else range(read_recipe("compact").data.folds):
        for name, records in held_out_records(questions, scenarios, runs, fold).items():
            pooled[name] += records
    rules = records_of([*RULES, BASELINE], scenarios, runs / "rules.pickle") if not folds else None
    if rules:
        print(f"| | {' | '.join(TRACKS)} | Mean | The agent's lead |")
        for name, records in (pooled | rules).items():
            ours = by_track(records)
            cells = [f"{100 * estimate(*part)[0]:.1f}" for part in (*([one] for one in ours), ours)]
            lead = format_lead(*estimate(*map(differences, by_track(pooled["agent"]), ours, strict=True)))
            print(f"| {name} | {' | '.join(cells)} | {lead if name != 'agent' else ''} |")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("runs", type=Path)
    options.add_argument("--folds", help="train and judge only these, and print nothing")
    main(**vars(options.parse_args()))
