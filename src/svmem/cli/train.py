"""`svmem train`."""

from pathlib import Path
from typing import Annotated

import typer

from svmem.cli import options
from svmem.cli.output import note, say, say_json
from svmem.common.cache import Cache
from svmem.errors import needs_extra
from svmem.lab.workers import open_workers
from svmem.models.hardware import resolve_device


def train(
    questions: options.Questions,
    videos: options.Videos,
    recipe: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="compact, paper, paper-small, smoke, or a TOML file.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="OUT", help="A new folder, or a run to go on with.")
    ],
    stages: Annotated[str, typer.Option(metavar="A,B", help="Which stages to run.")] = "features,cold-start,grpo",
    init: Annotated[str | None, typer.Option(metavar="AGENT", help="Start GRPO from this checkpoint.")] = None,
    device: options.Device = "auto",
    ray: options.RayAddress = None,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent on videos and questions. Run it again to go on after a stop."""
    with needs_extra("train"):
        from svmem.lab.data.dataset import Dataset
        from svmem.lab.training.recipe import read_recipe

    settings, cache, device = read_recipe(recipe), Cache(), resolve_device(device)
    with open_workers(ray, device, cache.folder) as workers:
        dataset = Dataset(questions, videos, cache, workers)
        with needs_extra("train"):  # after the checks, as PyTorch is slow to import
            from svmem.lab.training import run

        summaries = run.train(dataset.questions, settings, output, options.listed(stages), init, device, workers)
    if as_json:
        say_json({"stages": summaries})
        return
    for summary in summaries:
        measures = (f"{name.replace('_', ' ')} {value:.3g}" for name, value in summary.items() if name != "stage")
        say(f"{summary['stage']}: validation {', '.join(measures)}")
    note(f"Use it with --selector {output}" if summaries else "The features are cached.")
