"""The files that an evaluation leaves."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from svmem.common.files import write_atomically
from svmem.errors import InputError
from svmem.lab.data.scenario import Scenario
from svmem.lab.evaluation.metrics import Result
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.report import SWEPT_BUDGETS, render_report
from svmem.lab.evaluation.run import Record, evaluate
from svmem.lab.workers import Workers

RESULTS, RECORDS, REPORT = "results.json", "records.jsonl", "report.html"


def check_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    for name in (RESULTS, RECORDS, REPORT):
        if (folder / name).exists() and not overwrite:
            raise InputError(f"{folder / name} exists; choose another folder, or replace it with --overwrite")


def sweep_budgets(
    plan: Plan, scenarios: Sequence[Scenario], records: Sequence[Record], workers: Workers
) -> list[Record]:
    """Recall at the other budgets that the report plots."""
    if all(record.held is None for record in records):
        return []
    budgets = tuple(budget for budget in SWEPT_BUDGETS if budget not in plan.budgets)
    return evaluate(scenarios, dataclasses.replace(plan, budgets=budgets, model=None, base_url=None), workers)


def write_results(
    folder: Path,
    plan: Plan,
    scenarios: Sequence[Scenario],
    records: Sequence[Record],
    swept: Sequence[Record],
    results: Sequence[Result],
) -> None:
    files = {
        REPORT: render_report(results, records, swept, scenarios),
        RECORDS: "".join(json.dumps(vars(record)) + "\n" for record in records),
        RESULTS: json.dumps({"plan": dataclasses.asdict(plan), "results": results}, indent=2),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_atomically(folder / name, text.encode(errors="replace"))
