"""The compact agent against `merge`, with paired intervals: cross-validated, or on the test streams.

python -m benchmarks.agent FOOTAGE --cross-validate RUNS    trains one agent for each fold, in RUNS
python -m benchmarks.agent FOOTAGE                          the shipped agent
"""

from pathlib import Path

import numpy as np

from benchmarks.common import TRACKS, dataset, parser, scenarios_of
from svmem.lab.evaluation.metrics import differences, estimate, grouped, outcomes
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.run import evaluate
from svmem.lab.evaluation.table import format_lead


def compare(name, ours, theirs):
    def by_track(records, kind=None):
        chosen = grouped((record for record in records if kind in (None, record.kind)), lambda record: record.track)
        return [outcomes(chosen[track], "recall") for track in TRACKS]

    def cell(mine, others):
        return f"{100 * estimate(*mine)[0]:.1f}, {format_lead(*estimate(*map(differences, mine, others)))}"

    mine, others = by_track(ours), by_track(theirs)
    cells = [cell([one], [other]) for one, other in zip(mine, others, strict=True)]
    cells += [cell(mine, others), cell(by_track(ours, "text"), by_track(theirs, "text"))]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def records_of(selector, scenarios):
    return [record for record in evaluate(scenarios, Plan((selector,), (16,))) if record.selector == selector]


def cross_validate(footage, runs):
    """Each question is judged by the agent that never trained on its clip. The VideoLLM phase is left out."""
    from svmem.lab.training.episodes import split
    from svmem.lab.training.recipe import read_recipe
    from svmem.lab.training.run import train

    questions, scenarios, recipe = (
        dataset(footage, "train").questions,
        scenarios_of(footage, "train"),
        read_recipe("compact"),
    )
    pooled = {"cold-start": [], "grpo-1": []}
    for fold in range(recipe.data.folds):
        data = recipe.data.model_copy(update={"validation_fold": fold})
        # Choosing a checkpoint on the held-out clips would flatter it, so GRPO's last one is taken.
        phase = recipe.grpo[0].model_copy(update={"must_improve": False, "validate_every": recipe.grpo[0].groups})
        train(questions, recipe.model_copy(update={"data": data, "grpo": [phase]}), runs / f"fold-{fold}")
        held_out = {str(clip.path) for clip in split(questions, data)[1]}
        relevant = [scenario for scenario in scenarios if any(str(ask.clip.path) in held_out for ask in scenario.asks)]
        for stage, records in pooled.items():
            found = records_of(str(runs / f"fold-{fold}" / stage), relevant)
            records += [record for record in found if record.video in held_out]
    merge = records_of("merge", scenarios)
    for stage, records in pooled.items():
        compare(f"{stage} against merge", records, merge)
    compare("grpo-1 against cold-start", pooled["grpo-1"], pooled["cold-start"])


def shipped(footage):
    scenarios = scenarios_of(footage, "test")
    compare("agent against merge", records_of("agent", scenarios), records_of("merge", scenarios))
    memories = {record.stream: record for record in records_of("agent", scenarios_of(footage, "train", ["long"]))}
    thirds = [np.histogram(record.frames, 3, (0, record.ask_at))[0] for record in memories.values()]
    print("frames in each third of the long streams:", np.mean(thirds, axis=0).round(1))


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--cross-validate", type=Path, metavar="RUNS")
    arguments = options.parse_args()
    print(f"| Recall, and lead | {' | '.join(TRACKS)} | mean | `text` questions |")
    if arguments.cross_validate:
        cross_validate(arguments.footage, arguments.cross_validate)
    else:
        shipped(arguments.footage)
