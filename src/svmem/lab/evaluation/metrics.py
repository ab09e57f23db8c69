"""Recall and accuracy, with intervals that resample source clips."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from statistics import fmean
from typing import Any

import numpy as np

from svmem.lab.evaluation.plan import ARCHIVE, BASELINE
from svmem.lab.evaluation.replay import group_of
from svmem.lab.evaluation.run import Record

Result = dict[str, Any]
Outcomes = dict[tuple[str, str, float, str], float]
"""By (video, stream, ask time, question), averaged over seeds."""

METRICS = {"recall": "held", "accuracy": "correct", "text_share": "text_share"}
COUNTS = ("unparsed", "cut", "unanswered")
FEWEST_CLIPS, FEWEST_QUESTIONS = 5, 20
_RESAMPLES = 4000


def grouped[Key: Hashable](records: Iterable[Record], key: Callable[[Record], Key]) -> dict[Key, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(groups)


def outcomes(records: Iterable[Record], metric: str) -> Outcomes:
    measured = (record for record in records if getattr(record, METRICS[metric]) is not None)
    by_ask = grouped(measured, lambda record: (record.video, record.stream, record.ask_at, record.question))
    return {ask: sum(getattr(record, METRICS[metric]) for record in same) / len(same) for ask, same in by_ask.items()}


def differences(ours: Outcomes, theirs: Outcomes) -> Outcomes:
    return {ask: value - theirs[ask] for ask, value in ours.items() if ask in theirs}


def estimate(*tracks: Outcomes) -> tuple[float, list[float] | None]:
    """The mean of the tracks' means, and its 95% interval.

    Questions on a clip rise and fall together, and streams share clips, so whole clips are resampled. A few
    clips often all agree, which would give a falsely narrow interval, so there the questions are.
    """
    by_question = [len({video for video, *_ in track}) < FEWEST_CLIPS for track in tracks]
    drawn = [[(ask[0], ask[3] if few else "") for ask in track] for track, few in zip(tracks, by_question, strict=True)]
    units = {unit: number for number, unit in enumerate(sorted(set().union(*drawn)))}
    sums, counts = np.zeros((2, len(units), len(tracks)))
    for column, track in enumerate(tracks):
        for unit, value in zip(drawn[column], track.values(), strict=True):
            sums[units[unit], column] += value
            counts[units[unit], column] += 1
    mean = float((sums.sum(axis=0) / counts.sum(axis=0)).mean())
    if all(by_question) and len(units) < FEWEST_QUESTIONS:
        return mean, None
    draws = np.random.default_rng(0).multinomial(len(units), [1 / len(units)] * len(units), _RESAMPLES)
    draws = draws[(draws @ counts).all(axis=1)]
    return mean, np.percentile((draws @ sums / (draws @ counts)).mean(axis=1), [2.5, 97.5]).tolist()


def summarise(records: Sequence[Record], selectors: Sequence[str]) -> list[Result]:
    cells = grouped(records, lambda record: (record.track, record.k, record.selector))
    groups = {name: group_of(name) for name in selectors}
    results = []
    for (track, capacity, name), cell in cells.items():
        if name not in groups:
            continue
        seeds = len({record.seed for record in cell})
        result: Result = {"selector": name, "track": track, "k": capacity, "group": groups[name]}
        result |= {"questions": len(cell) // seeds, "clips": len({record.video for record in cell}), "seeds": seeds}
        result["with_evidence"] = sum(record.held is not None for record in cell) // seeds
        for metric in METRICS:
            result[metric] = None
            if ours := outcomes(cell, metric):
                result[metric], result[f"{metric}_interval"] = estimate(ours)
                paired = differences(ours, outcomes(cells[track, capacity, BASELINE], metric))
                lead = estimate(paired) if paired else (None, None)
                result[f"{metric}_lead"], result[f"{metric}_lead_interval"] = lead
        result |= _of_speech(cell)
        if name == ARCHIVE:
            result |= _of_the_archive(cell)
        for split in ("kind", "novelty"):
            parts = grouped((record for record in cell if getattr(record, split)), attrgetter(split))
            if parts:
                result[f"by_{split}"] = {label: _means(part) for label, part in sorted(parts.items())}
        if any(record.correct is not None or record.unanswered for record in cell):
            result |= {count: sum(bool(getattr(record, count)) for record in cell) for count in COUNTS}
        results.append(result)
    return results


def _of_the_archive(records: Sequence[Record]) -> Result:
    """`stored` is the recall of all that it holds, and `recall` that of what it shows."""
    return {
        "stored": _mean(record.stored for record in records),
        "frames_stored": _mean(record.archived for record in records),
        "frames_shown": _mean(len(record.frames) for record in records),
    }


def _of_speech(records: Sequence[Record]) -> Result:
    measures = {
        "speech_recall": _mean(record.heard for record in records),
        "of_paraphrases": _mean(record.heard for record in records if record.wording == "paraphrase"),
        "words_sent": _mean(record.words for record in records),
    }
    return {name: value for name, value in measures.items() if value is not None}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _means(records: Sequence[Record]) -> dict[str, float]:
    return {metric: fmean(found.values()) for metric in METRICS if (found := outcomes(records, metric))}
