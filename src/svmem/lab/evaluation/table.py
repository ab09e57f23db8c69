"""Results as rows of text, for the terminal and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from svmem.common.unicode import counted
from svmem.lab.evaluation.metrics import COUNTS, FEWEST_CLIPS, FEWEST_QUESTIONS, METRICS, Result
from svmem.lab.evaluation.plan import BASELINE
from svmem.lab.evaluation.replay import GROUPS

_SHARES, _AMOUNTS = ("stored", "speech_recall", "of_paraphrases"), ("frames_stored", "frames_shown", "words_sent")
_SELECTOR_NOTES = {
    "archive": "archive is not the paper's protocol: recall is of the frames shown, and stored of all that it holds.",
    "mllm-selector": "mllm-selector is an approximation.",
    "streamchat": "streamchat holds more than K frames between questions.",
}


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
        metrics = [metric for metric in METRICS if any(result[metric] is not None for result in shown)]
        counts = [count for count in COUNTS if any(result.get(count) for result in shown)]
        extras = [name for name in (*_SHARES, *_AMOUNTS) if any(one.get(name) is not None for one in shown)]
        header = ["selector", *(heading for metric in metrics for heading in (metric.replace("_", " "), "lead"))]
        groups: dict[str, list[list[str]]] = {group: [] for group in GROUPS}
        for result in shown:
            cells = [cell for metric in metrics for cell in _cells(result, metric)]
            cells += [_extra_cell(result.get(name), name) for name in extras]
            groups[result["group"]].append([result["selector"], *cells, *(str(result[count]) for count in counts)])
        title = f"{track}, K = {capacity}: {_size(shown[0])}"
        made.append(
            Table(
                title,
                [*header, *(name.replace("_", " ") for name in extras), *counts],
                {k: rows for k, rows in groups.items() if rows},
            )
        )
    return made


def footnote(results: Sequence[Result]) -> str:
    notes = [f"In percent. A lead is in points over {BASELINE}, with its paired 95% interval over source clips."]
    if any(result["clips"] < FEWEST_CLIPS for result in results):
        notes.append(
            f"With fewer than {FEWEST_CLIPS} clips it is over questions, and says nothing of other videos; "
            f"fewer than {FEWEST_QUESTIONS} questions give no interval."
        )
    notes += [note for name, note in _SELECTOR_NOTES.items() if any(result["selector"] == name for result in results)]
    return " ".join(notes)


def format_lead(lead: float, interval: Sequence[float] | None) -> str:
    return f"{100 * lead:+z.1f}" + (f" ({100 * interval[0]:+z.1f} to {100 * interval[1]:+z.1f})" if interval else "")


def _extra_cell(value: float | None, name: str) -> str:
    return "" if value is None else f"{value * (100 if name in _SHARES else 1):.1f}"


def _size(result: Result) -> str:
    asks, clips, with_evidence = result["questions"], result["clips"], result["with_evidence"]
    size = f"{counted(asks, 'ask')} on {counted(clips, 'clip')}"
    return f"{size}, {with_evidence:,} with evidence" if 0 < with_evidence < asks else size


def _cells(result: Result, metric: str) -> tuple[str, str]:
    if result[metric] is None:
        return "", ""
    lead = None if result["selector"] == BASELINE else result[f"{metric}_lead"]
    return f"{100 * result[metric]:.1f}", "" if lead is None else format_lead(lead, result[f"{metric}_lead_interval"])
