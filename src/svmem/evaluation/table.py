"""Results as rows of text, for the terminal and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from svmem.evaluation.metrics import METRICS, Result
from svmem.evaluation.plan import REFERENCE
from svmem.evaluation.replay import GROUPS

FOOTNOTE = (
    f"In percent. A lead is in points over {REFERENCE}, with its paired 95% interval over source clips. "
    "mllm-selector is an approximation, and streamchat holds more than K frames between questions."
)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    groups: dict[str, list[list[str]]]


def tables(results: Sequence[Result]) -> list[Table]:
    """One for each track and budget."""
    made = []
    for track, capacity in dict.fromkeys((result["track"], result["k"]) for result in results):
        shown = [result for result in results if (result["track"], result["k"]) == (track, capacity)]
        metrics = [metric for metric in METRICS if shown[0][metric] is not None]
        counts_unparsed = any(result.get("unparsed") for result in shown)
        header = ["selector", *(heading for metric in metrics for heading in (metric.replace("_", " "), "lead"))]
        groups: dict[str, list[list[str]]] = {group: [] for group in GROUPS}
        for result in shown:
            cells = [cell for metric in metrics for cell in (f"{100 * result[metric]:.1f}", _lead(result, metric))]
            groups[result["group"]].append(
                [result["selector"], *cells, *[str(result.get("unparsed"))] * counts_unparsed]
            )
        title = f"{track}, K = {capacity}: {shown[0]['questions']:,} asks on {shown[0]['clips']:,} clips"
        made.append(
            Table(title, header + ["unparsed"] * counts_unparsed, {k: rows for k, rows in groups.items() if rows})
        )
    return made


def format_lead(lead: float, interval: Sequence[float] | None) -> str:
    return f"{100 * lead:+.1f}" + (f" ({100 * interval[0]:+.1f} to {100 * interval[1]:+.1f})" if interval else "")


def _lead(result: Result, metric: str) -> str:
    if result["selector"] == REFERENCE:
        return ""
    return format_lead(result[f"{metric}_lead"], result[f"{metric}_lead_interval"])
