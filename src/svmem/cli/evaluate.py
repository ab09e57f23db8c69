"""`svmem eval`."""

from pathlib import Path
from typing import Annotated

import rich.box
import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from svmem.cli import options
from svmem.cli.output import as_plain_text, note, say_json
from svmem.common.cache import Cache
from svmem.errors import InputError, needs_extra
from svmem.lab.evaluation.metrics import Result, summarise
from svmem.lab.evaluation.plan import ARCHIVE, DEFAULT_SCORER, DEFAULT_SEEDS, NO_FRAMES, ORACLE, Plan
from svmem.lab.evaluation.table import footnote, tables
from svmem.lab.workers import open_workers
from svmem.memory.settings import DEFAULT_ARCHIVE, Settings
from svmem.models.vlm import DEFAULT_TIMEOUT
from svmem.selectors.catalog import ONLINE_NAMES
from svmem.selectors.offline import OFFLINE_RULES

_SETS = {"online": ONLINE_NAMES, "all": [*ONLINE_NAMES, *OFFLINE_RULES, NO_FRAMES, ORACLE]}


def evaluate(
    questions: options.Questions,
    videos: options.Videos,
    streams: Annotated[Path | None, typer.Option(metavar="FILE", help="The streams to play, and when to ask.")] = None,
    selectors: Annotated[
        str, typer.Option(metavar="A,B", help=f"Names, `online`, `all`, or the controls {NO_FRAMES} and {ORACLE}.")
    ] = "online,uniform",
    budgets: Annotated[str, typer.Option("-k", "--capacity", metavar="K,K", help="One budget, or several.")] = "16",
    archive: Annotated[
        int, typer.Option(metavar="N", help="Also the row `archive`: N moments, of which the question picks K.")
    ] = 0,
    subtitles: Annotated[
        bool | None,
        typer.Option("--subtitles/--no-subtitles", help="Give them to every row, or none. [default: to `archive`]"),
    ] = None,
    speech: Annotated[
        bool, typer.Option("--speech/--no-speech", help="Transcribe for `archive`, if there are none.")
    ] = True,
    speech_model: options.SpeechModel = None,
    tracks: Annotated[str, typer.Option(metavar="A,B", help="Only these tracks.")] = "",
    at_end: Annotated[bool, typer.Option("--at-end", help="Ask only at each stream's last time.")] = False,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Draws of each random selector.")] = DEFAULT_SEEDS,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Also measure this VideoLLM's accuracy.")] = None,
    base_url: options.BaseUrl = None,
    max_images: options.MaxImages = None,
    judge_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A server to judge open answers. Its key: SVMEM_JUDGE_API_KEY.")
    ] = None,
    judge_model: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    scorer: Annotated[
        str, typer.Option(metavar="NAME", help="SigLIP or CLIP, for image-text scores.")
    ] = DEFAULT_SCORER,
    ocr: Annotated[bool, typer.Option("--ocr", help="Also measure the share of kept frames that hold text.")] = False,
    trained_on: Annotated[
        Path | None, typer.Option(metavar="QUESTIONS", help="Also split results by likeness to these questions.")
    ] = None,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    ray: options.RayAddress = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Write results, records and a report here.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the results in DIR.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare selectors by evidence recall and, with a model, by accuracy."""
    with needs_extra("eval"):
        import sklearn  # noqa: F401 (missed now, not an hour in)

        from svmem.lab.data.dataset import Dataset
        from svmem.lab.data.formats import read_questions
        from svmem.lab.evaluation import analyses, run
        from svmem.lab.evaluation import results as files

    if not all(budget.isdecimal() for budget in options.listed(budgets) or [""]):
        raise InputError(f"-k takes whole numbers such as 16 or 4,8,16, not {budgets!r}")
    names = [name for given in options.listed(selectors) or [""] for name in _SETS.get(given, [given])]
    if ARCHIVE in names and not archive:
        raise InputError(f"the row {ARCHIVE} needs a size; add --archive {DEFAULT_ARCHIVE}")
    plan = Plan(
        selectors=tuple(dict.fromkeys(names + [ARCHIVE] * bool(archive))),
        archive=Settings.of(archive=archive).archive,
        budgets=tuple(dict.fromkeys(map(int, options.listed(budgets)))),
        subtitles=subtitles,
        speech=speech,
        speech_model=Settings.of(speech_model=speech_model).speech_model,
        seeds=seeds,
        encoder=encoder,
        scorer=scorer,
        device=device,
        model=model,
        base_url=base_url,
        max_images=max_images,
        judge_url=judge_url,
        judge_model=judge_model,
        timeout=timeout,
    )
    run.check_selectors(plan)
    if judge_url and not plan.answers:
        raise InputError("--judge-url needs answers to judge; add --model")
    if output:
        files.check_free(output, overwrite)

    training_questions = [question.text for question in read_questions(trained_on)] if trained_on else []

    cache = Cache()
    with open_workers(ray, device, cache.folder) as workers:
        dataset = Dataset(questions, videos, cache, workers, streams)
        played = dataset.listed_scenarios(streams) if streams else dataset.single_scenarios()
        played = run.narrow(played, options.listed(tracks), at_end)
        records = run.evaluate(played, plan, workers)
        swept = files.sweep_budgets(plan, played, records, workers) if output else []
    if ocr:
        analyses.add_text_shares(records, played)
    if training_questions:
        analyses.add_novelty(records, played, training_questions)
    results = summarise(records, plan.selectors)
    if as_json:
        say_json({"results": results})
    else:
        _print_tables(results)
    if output:
        files.write_results(output, plan, played, records, swept, results)
        note(f"Wrote {output / files.REPORT}, {files.RESULTS} and {files.RECORDS}")


def _print_tables(results: list[Result]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = console.width if console.is_terminal else 200
    for table in tables(results):
        console.print(as_plain_text(table.title), style="bold")
        shown = Table(*table.header, box=rich.box.SIMPLE_HEAD)
        for column in shown.columns[1:]:
            column.justify = "right"
        for group, rows in table.groups.items():
            shown.add_row(Text(group, "italic dim"))
            for name, *cells in rows:
                shown.add_row(f"  {name}", *cells)
        console.print(shown)
    console.print(footnote(results), style="dim", width=min(console.width, 100))
