"""A run's folder: which stages are done, and the checkpoint that they led to."""

import hashlib
import json
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from svmem.common.files import write_atomically
from svmem.errors import DataWarning, InputError
from svmem.lab.training.cold_start import train_cold_start
from svmem.lab.training.episodes import Questions
from svmem.lab.training.material import Material
from svmem.lab.training.phase import train_phase
from svmem.lab.training.policy import Policy
from svmem.lab.training.recipe import Recipe
from svmem.lab.training.reward import check_reward_model
from svmem.lab.training.stage import Stage
from svmem.lab.workers import IN_PROCESS, Workers
from svmem.models.hub import canonical_name
from svmem.selectors.agent.checkpoint import DESCRIPTION, WEIGHTS, load_agent

STAGES = ("features", "cold-start", "grpo")
_RUN, _LOCK = "run.json", ".svmem.lock"


def train(
    questions: Questions,
    recipe: Recipe,
    folder: Path,
    stages: Collection[str] = STAGES,
    init: str | None = None,
    device: str = "cpu",
    workers: Workers = IN_PROCESS,
) -> list[dict[str, Any]]:
    """Run what is left of the stages, and return each finished one's summary.

    `init` is a checkpoint that takes the cold start's place.
    """
    if unknown := set(stages) - set(STAGES):
        raise InputError(f"unknown stage {unknown.pop()!r}; choose from {', '.join(STAGES)}")
    material = Material(questions, recipe, device, workers)
    if left_out := len(questions) - len(material.videos):
        limits = f"under {recipe.data.min_seconds} s" if recipe.data.most_videos is None else "beyond data.most_videos"
        warnings.warn(f"left out {left_out} of {len(questions)} videos, {limits}", DataWarning, stacklevel=1)
    start = canonical_name(init) if init else str(folder / "cold-start")
    if "grpo" in stages and "cold-start" not in stages and not init and not Stage.is_finished(Path(start)):
        raise InputError(
            f"GRPO starts from a cold start, and {folder} has none; run that stage, or name one with --init"
        )
    if init and (encoder := load_agent(start).config.encoder) != canonical_name(recipe.agent.encoder):
        raise InputError(f"{init} was trained on {encoder}, but the recipe's encoder is {recipe.agent.encoder}")
    if "grpo" in stages and (name := next((phase.model for phase in recipe.grpo if phase.reward == "vlm"), None)):
        check_reward_model(name, device, workers)  # a model that cannot be had is found before the long work

    try:
        with _claim(folder, recipe, material.videos, init and start):
            material.cache_features()
            if "cold-start" in stages and not init and not Stage.is_finished(Path(start)):
                train_cold_start(material, Path(start))
                _publish(folder, recipe)
            previous = start
            for number in range(1, len(recipe.grpo) + 1) if "grpo" in stages else ():
                if not Stage.is_finished(phase := folder / f"grpo-{number}"):
                    train_phase(material, phase, number, _policy(previous, device))
                previous = str(phase)
            return _publish(folder, recipe)
    except Timeout:
        raise InputError(f"another run is training in {folder}") from None


def _policy(name: str, device: str) -> Policy:
    network = load_agent(name)
    return Policy(network.config, network.weights, device)


def _claim(folder: Path, recipe: Recipe, questions: Questions, init: str | None) -> FileLock:
    """A folder belongs to one recipe and one set of questions, or going on would mix two runs."""
    asked = [(clip.key[0], [(one.prompt, one.answer, one.evidence) for one in questions[clip]]) for clip in questions]
    run = {
        "recipe": recipe.model_dump(mode="json"),
        "data": hashlib.sha256(repr(asked).encode()).hexdigest(),
        "init": init,
    }
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    if (folder / _RUN).exists():
        if (folder / _RUN).read_text(errors="replace") != json.dumps(run, indent=2):
            raise InputError(
                f"{folder} holds a run with another recipe, other data or another --init; choose a new folder"
            )
    else:
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(f"{folder} is not empty, and holds no run to go on with; choose a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / _RUN, json.dumps(run, indent=2).encode())
    return FileLock(folder / _LOCK, timeout=0)


def _publish(folder: Path, recipe: Recipe) -> list[dict[str, Any]]:
    """Make the last finished stage's checkpoint the run's own."""
    names = ["cold-start", *(f"grpo-{number}" for number in range(1, len(recipe.grpo) + 1))]
    finished = [folder / name for name in names if Stage.is_finished(folder / name)]
    for name in (WEIGHTS, DESCRIPTION) if finished else ():
        write_atomically(folder / name, (finished[-1] / name).read_bytes())
    return [json.loads((stage / DESCRIPTION).read_bytes())["training"] for stage in finished]
