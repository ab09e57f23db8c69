"""One HTML file with everything in it."""

import base64
import io
from collections.abc import Iterator, Sequence
from html import escape

from svmem.common.timecode import format_time
from svmem.lab.data.scenario import Scenario
from svmem.lab.evaluation.metrics import METRICS, Result, grouped, outcomes
from svmem.lab.evaluation.plots import Bin, plot
from svmem.lab.evaluation.run import Record
from svmem.lab.evaluation.table import Table, footnote, tables

SWEPT_BUDGETS = (4, 8, 16, 32, 64)
_STREAMS_SHOWN_PER_TRACK = 3
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem auto; max-width: 1500px; padding: 0 1rem; color: #1b1e24 }
.tables { display: flex; flex-wrap: wrap; gap: 2rem; align-items: start }
table { border-collapse: collapse } caption { font-weight: 600; text-align: left }
td, th { padding: 2px 10px; text-align: right; font-variant-numeric: tabular-nums }
td:first-child, th:first-child { text-align: left } th[colspan] { background: #eef1f5 }
img { max-width: 100% } .wide { overflow-x: auto } .wide td { padding: 1px; font-size: 11px; text-align: center }
.wide th { white-space: nowrap } i { display: block; width: 78px; height: 58px; background: center/contain no-repeat }
"""


def render_report(
    results: Sequence[Result], records: Sequence[Record], swept: Sequence[Record], scenarios: Sequence[Scenario]
) -> str:
    """`swept` holds recall at further budgets. All but the budget plots are at one K: 16, if it was run."""
    capacity = min({record.k for record in records}, key=lambda budget: abs(budget - 16))
    main = [record for record in records if record.k == capacity]
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8"><title>svmem eval</title>',
            f"<style>{_STYLE}</style><h1>svmem eval</h1><p>{escape(footnote(results))}</p>",
            '<div class="tables">',
            *map(_table, tables(results)),
            "</div>",
            *_plots(main, [*records, *swept], capacity),
            f"<h2>The frames kept, at K = {capacity}</h2>",
            f"<p>The last question of up to {_STREAMS_SHOWN_PER_TRACK} streams on each track.</p>",
            *_kept_frames(main, scenarios),
        ]
    )


def _table(table: Table) -> str:
    lines = [f"<table><caption>{escape(table.title)}</caption>", _row(table.header, "th")]
    for group, rows in table.groups.items():
        lines += [f'<tr><th colspan="{len(table.header)}">{group}</th></tr>', *(_row(row, "td") for row in rows)]
    return "".join(lines) + "</table>"


def _row(cells: Sequence[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _plots(main: Sequence[Record], every_budget: Sequence[Record], capacity: int) -> Iterator[str]:
    for metric in ("recall", "accuracy"):
        if not outcomes(main, metric):
            continue
        measured = [record for record in every_budget if getattr(record, METRICS[metric]) is not None]
        figures = {
            "budget": plot(measured, metric, "K", lambda record: (record.k, str(record.k)), joined=True),
            f"ask time, at K = {capacity}": plot(main, metric, "asked by", _ask_time_bin, joined=True),
            f"kind, at K = {capacity}": plot(main, metric, "", lambda record: _named_bin(record.kind), joined=False),
        }
        if main[0].novelty:
            figures["likeness to the training questions, in thirds"] = plot(
                main, metric, "", lambda record: _named_bin(record.novelty), joined=True
            )
        for name, png in figures.items():
            title = f"{metric.capitalize()} by {name}"
            yield f'<h2>{title}</h2><img alt="{title}" src="{_data_url("png", png)}">'


def _named_bin(name: str | None) -> Bin:
    return name or "none", name or "none"


def _ask_time_bin(record: Record) -> Bin:
    """Up to one minute, two, four, and so on."""
    minutes = 1
    while minutes * 60 < record.ask_at:
        minutes *= 2
    return minutes, f"{minutes} min"


def _kept_frames(records: Sequence[Record], scenarios: Sequence[Scenario]) -> Iterator[str]:
    by_id = {scenario.id: scenario for scenario in scenarios}
    for track_number, on_track in enumerate(grouped(records, lambda record: record.track).values()):
        shown = list(grouped(on_track, lambda record: record.stream).items())[:_STREAMS_SHOWN_PER_TRACK]
        for number, (name, own) in enumerate(shown):
            last = {record.selector: record for record in own if record.seed == 0}
            yield _side_by_side(by_id[name], list(last.values()), f"s{track_number}-{number}")


def _side_by_side(scenario: Scenario, records: Sequence[Record], prefix: str) -> str:
    """Each picture is embedded once, as a style that the cells refer to."""
    styles = []
    for frame in scenario.pictures(sorted({time for record in records for time in record.frames})):
        frame.within(128).save(buffer := io.BytesIO(), "JPEG", quality=70)
        styles.append(f".{prefix}-{frame.time:.0f}{{background-image:url({_data_url('jpeg', buffer.getvalue())})}}")
    rows = []
    for record in records:
        cells = (f'<td><i class="{prefix}-{time:.0f}"></i>{format_time(time)}</td>' for time in record.frames)
        rows.append(f"<tr><th>{escape(record.selector)}</th>{''.join(cells)}</tr>")
    question = next(ask.question for ask in scenario.asks if ask.question.id == records[0].question)
    return (
        f"<style>{''.join(styles)}</style><h3>{escape(scenario.id)} at {format_time(records[0].ask_at)}</h3>"
        f'<p>{escape(question.text)}</p><div class="wide"><table>{"".join(rows)}</table></div>'
    )


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
