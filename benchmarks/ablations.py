"""Train each variant of a preset in RUNS, and print its test results against `uniform`. It resumes.

python -m benchmarks.ablations FOOTAGE paper|compact RUNS [--train-only]
"""

import dataclasses
from pathlib import Path

from benchmarks.common import dataset, parser, scenarios_of
from svmem.lab.evaluation.metrics import summarise
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.run import evaluate, narrow
from svmem.lab.evaluation.table import format_lead
from svmem.lab.training.recipe import read_recipe
from svmem.lab.training.run import train
from svmem.selectors.agent.checkpoint import load_agent, save_agent
from svmem.selectors.agent.network import Network

SMALL, LARGE = (f"HuggingFaceTB/SmolVLM2-{size}-Video-Instruct" for size in ("256M", "500M"))


def one_branch(agent, semantic_share, folder):
    network = load_agent(str(agent))
    config = network.config.model_copy(update={"discard_weight": semantic_share, "replace_weight": semantic_share})
    save_agent(folder, Network(config, network.weights), {})
    return folder


def variants(questions, preset, runs):
    recipe, full = read_recipe("paper-small" if preset == "paper" else preset), runs / preset
    train(questions, recipe, full)

    def last_phase_again(name, start, **changes):
        phase = recipe.grpo[-1].model_copy(update={"must_improve": False} | changes)
        train(questions, recipe.model_copy(update={"grpo": [phase]}), runs / f"{preset}-{name}", init=str(full / start))
        return runs / f"{preset}-{name}"

    found = {"Cold start": full / "cold-start", "Cold start and GRPO": full}
    found["Temporal branch alone"] = one_branch(full, 0.0, runs / f"{preset}-temporal")
    found["Semantic branch alone"] = one_branch(full, 1.0, runs / f"{preset}-semantic")
    if preset == "paper":
        return found | {"GRPO without DAAD": last_phase_again("nodaad", "cold-start", daad=False, groups=75)}
    return found | {
        "256M reward": last_phase_again("256m", "grpo-1"),
        "256M reward without DAAD": last_phase_again("nodaad", "grpo-1", daad=False),
        "500M reward": last_phase_again("500m", "grpo-1", model=LARGE, groups=8),
    }


def cell(result, metric):
    return f"{100 * result[metric]:.1f}, {format_lead(result[f'{metric}_lead'], result[f'{metric}_lead_interval'])}"


def main(footage, preset, runs, train_only):
    named = {name: str(folder) for name, folder in variants(dataset(footage, "train").questions, preset, runs).items()}
    if train_only:
        return
    scenarios, plan = scenarios_of(footage, "test"), Plan(tuple(named.values()), (16,))
    cells = {folder: [] for folder in plan.selectors}
    for result in summarise(evaluate(scenarios, plan), plan.selectors):
        cells[result["selector"]].append(cell(result, "recall"))
    for model in (LARGE,) if preset == "paper" else (LARGE, SMALL):
        # Only the rewards are compared under both models.
        chosen = tuple(folder for name, folder in named.items() if model == LARGE or name.endswith("M reward"))
        records = evaluate(
            narrow(scenarios, ["single"], at_end=True), dataclasses.replace(plan, selectors=chosen, model=model)
        )
        for result in summarise(records, chosen):
            cells[result["selector"]].append(cell(result, "accuracy"))
    for name, folder in named.items():
        print(f"| {name} | {' | '.join(cells[folder])} |")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("preset", choices=["paper", "compact"])
    options.add_argument("runs", type=Path)
    options.add_argument("--train-only", action="store_true")
    main(**vars(options.parse_args()))
