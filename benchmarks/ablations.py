"""Train each variant of a preset in RUNS, and print its test results against `uniform`. It resumes.

python -m benchmarks.ablations TRACKS paper|compact RUNS [--train-only]
"""

import dataclasses
import json
import shutil
from pathlib import Path

from benchmarks.common import dataset, parser, scenarios_of
from svmem.lab.evaluation.metrics import summarise
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.run import evaluate, narrow
from svmem.lab.evaluation.table import format_lead
from svmem.lab.training.recipe import read_recipe
from svmem.lab.training.run import train
from svmem.models.vlm import DEFAULT_MODEL
from svmem.selectors.agent.checkpoint import load_agent, save_agent
from svmem.selectors.agent.network import Network


def one_branch(agent, semantic_share, folder):
    network = load_agent(str(agent))
    config = network.config.model_copy(update={"discard_weight": semantic_share, "replace_weight": semantic_share})
    save_agent(folder, Network(config, network.weights), {})
    return folder


def without_daad(questions, recipe, full, folder):
    """The last phase again, from the same start and on the same streams."""
    *earlier, last = recipe.grpo
    recipe = recipe.model_copy(update={"grpo": [*earlier, last.model_copy(update={"daad": False})]})
    train(questions, recipe, folder, ["features"])
    for stage in ("cold-start", *(f"grpo-{number + 1}" for number in range(len(earlier)))):
        shutil.copytree(full / stage, folder / stage, dirs_exist_ok=True)
    train(questions, recipe, folder)
    return folder


def variants(tracks, preset, runs):
    recipe, full = read_recipe("paper-small" if preset == "paper" else preset), runs / preset
    questions = dataset(tracks / "footage" if preset == "paper" else tracks, "train").questions
    train(questions, recipe, full)
    found = {"Cold start": full / "cold-start"} | ({} if preset == "paper" else {"Branching GRPO": full / "grpo-1"})
    return found | {
        "VideoLLM phase": full,
        "That without DAAD": without_daad(questions, recipe, full, runs / f"{preset}-no-daad"),
        "Temporal branch alone": one_branch(full, 0.0, runs / f"{preset}-temporal"),
        "Semantic branch alone": one_branch(full, 1.0, runs / f"{preset}-semantic"),
    }


def main(tracks, preset, runs, train_only):
    named = {name: str(folder) for name, folder in variants(tracks, preset, runs).items()}
    for name, folder in named.items():
        print(name, json.loads(Path(folder, "agent.json").read_text())["training"])
    if train_only:
        return
    scenarios, plan = scenarios_of(tracks, "test"), Plan(tuple(named.values()), (16,))
    cells = {folder: [] for folder in plan.selectors}
    for result in summarise(evaluate(scenarios, plan), plan.selectors):
        cells[result["selector"]].append(f"{100 * result['recall']:.1f}")
    answered = evaluate(narrow(scenarios, ["single"], at_end=True), dataclasses.replace(plan, model=DEFAULT_MODEL))
    for result in summarise(answered, plan.selectors):
        lead = format_lead(result["accuracy_lead"], result["accuracy_lead_interval"])
        cells[result["selector"]].append(f"{100 * result['accuracy']:.1f}, {lead}")
    print(f"| | {' | '.join(dict.fromkeys(scenario.track for scenario in scenarios))} | Accuracy |")
    for name, folder in named.items():
        print(f"| {name} | {' | '.join(cells[folder])} |")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("preset", choices=["paper", "compact"])
    options.add_argument("runs", type=Path)
    options.add_argument("--train-only", action="store_true")
    main(**vars(options.parse_args()))
