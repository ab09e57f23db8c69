"""From streams and a plan to one record for each question, selector, budget and seed."""

import dataclasses
import itertools
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from svmem.asking.briefing import quotations
from svmem.asking.wording import word_count
from svmem.common.progress import activity
from svmem.errors import DataWarning, InputError, ModelError
from svmem.lab.data.preparation import cache_features
from svmem.lab.data.scenario import Ask, Scenario
from svmem.lab.data.transcripts import check_subtitles
from svmem.lab.evaluation.grading import load_grader
from svmem.lab.evaluation.plan import ARCHIVE, NO_FRAMES, ORACLE, Plan
from svmem.lab.evaluation.replay import CONTROL, Replay, Times, group_of, seeds_of
from svmem.lab.workers import IN_PROCESS, Workers
from svmem.selectors.base import checked_capacity
from svmem.selectors.catalog import create_any_selector, default_selector, encoder_for
from svmem.sound import Passage


@dataclass
class Record:
    selector: str
    k: int
    seed: int
    track: str
    stream: str
    """The scenario's id."""
    ask_at: float
    question: str
    video: str
    kind: str | None
    frames: Times
    held: bool | None
    """Whether the frames hold the evidence; None for a question that has none."""
    reply: str | None = None
    correct: bool | None = None
    unparsed: bool = False
    cut: bool = False
    unanswered: str | None = None
    text_share: float | None = None
    novelty: str | None = None
    heard: bool | None = None
    """Whether the passages that were sent hold the evidence, for a question on what was said."""
    wording: str | None = None
    """Of such a question, if its row says: `paraphrase` or `literal`."""
    words: int | None = None
    stored: bool | None = None
    """Whether the archive holds the evidence. This and the rest are for the row `archive`."""
    archived: int | None = None
    briefing: str = ""


def narrow(scenarios: Sequence[Scenario], tracks: Collection[str], at_end: bool) -> list[Scenario]:
    if unknown := set(tracks) - {scenario.track for scenario in scenarios}:
        known = ", ".join(dict.fromkeys(scenario.track for scenario in scenarios))
        raise InputError(f"no stream is on the track {unknown.pop()!r}; there are: {known}")
    narrowed = []
    for scenario in scenarios:
        if scenario.asks and (not tracks or scenario.track in tracks):
            earliest = max(ask.time for ask in scenario.asks) if at_end else 0
            narrowed.append(dataclasses.replace(scenario, asks=[ask for ask in scenario.asks if ask.time >= earliest]))
    return narrowed


def check_selectors(plan: Plan) -> None:
    for capacity in plan.budgets:
        checked_capacity(capacity)
    _encoders(plan)


def evaluate(scenarios: Sequence[Scenario], plan: Plan, workers: Workers = IN_PROCESS) -> list[Record]:
    _check_measurable(scenarios, plan)
    if plan.subtitles:
        check_subtitles(scenarios)
    if plan.answers:
        workers.map(_try_grader, [plan])
    for encoder in _encoders(plan):  # first, as streams share clips
        cache_features((clip for scenario in scenarios for clip in scenario.clips), encoder, plan.device, workers)
    with activity("Evaluating streams") as update:
        records = list(itertools.chain(*workers.map(partial(_evaluate_scenario, plan), scenarios, update)))
    if reasons := [record.unanswered for record in records if record.unanswered]:
        if len(reasons) == len(records):
            raise ModelError(f"no question was answered: {reasons[0]}")
        message = f"accuracy leaves out {len(reasons):,} of {len(records):,} asks, which the next run puts again"
        warnings.warn(f"{message}: {reasons[0]}", DataWarning, stacklevel=1)
    return records


def _encoders(plan: Plan) -> list[str]:
    names = (default_selector(plan.encoder) if name == ARCHIVE else name for name in plan.selectors)
    selectors = (create_any_selector(name, 1) for name in names if group_of(name) != CONTROL)
    return sorted({encoder for selector in selectors if (encoder := encoder_for(selector, plan.encoder))})


def _try_grader(plan: Plan) -> None:
    """A model that cannot be had is found before the long work."""
    load_grader(plan)


def _evaluate_scenario(plan: Plan, scenario: Scenario) -> list[Record]:
    replay, records = Replay(scenario, plan), []
    for name, capacity in itertools.product(plan.with_baseline, plan.budgets):
        if name == ARCHIVE:
            for ask, stored, evidence in replay.evidence(capacity):
                record = _record(scenario, name, capacity, 0, ask, tuple(frame.time for frame in evidence.frames))
                record.stored, record.archived = ask.is_held_by(stored) if ask.evidence else None, len(stored)
                _add_speech(record, ask, evidence.spoken.passages, evidence.briefing)
                records.append(record)
            continue
        for seed in seeds_of(name, plan):
            for ask, times in replay.memories(name, capacity, seed):
                records.append(_record(scenario, name, capacity, seed, ask, times))
                if plan.subtitles and name != NO_FRAMES:
                    _add_speech(records[-1], ask, passages := replay.passages(ask), quotations(passages))
    if plan.answers:
        _grade(scenario, plan, records)
    return records


def _record(scenario: Scenario, name: str, capacity: int, seed: int, ask: Ask, times: Times) -> Record:
    return Record(
        selector=name,
        k=capacity,
        seed=seed,
        track=scenario.track,
        stream=scenario.id,
        ask_at=ask.time,
        question=ask.question.id,
        video=str(ask.clip.path),
        kind=ask.question.kind,
        frames=times,
        held=ask.is_held_by(times) if ask.evidence else None,
    )


def _add_speech(record: Record, ask: Ask, passages: Sequence[Passage], briefing: str) -> None:
    record.briefing, record.words = briefing, sum(word_count(passage.text) for passage in passages) or None
    if ask.spoken:
        record.heard = ask.is_said_in(passages)
        record.wording = {True: "paraphrase", False: "literal", None: None}[ask.question.is_paraphrase]


def _grade(scenario: Scenario, plan: Plan, records: list[Record]) -> None:
    grader = load_grader(plan)
    questions = {ask.question.id: ask.question for ask in scenario.asks}
    by_memory: dict[Times, list[Record]] = {}
    for record in records:
        by_memory.setdefault(record.frames, []).append(record)
    grader.prepare(scenario, {time for times in by_memory for time in times})
    for times, sharing in by_memory.items():
        asked = [questions[record.question].after(record.briefing) for record in sharing]
        grades = grader.grade(scenario, times, list(dict.fromkeys(asked)))
        for record, question in zip(sharing, asked, strict=True):
            vars(record).update(vars(grades[question]))


def _check_measurable(scenarios: Sequence[Scenario], plan: Plan) -> None:
    questions = [ask.question for scenario in scenarios for ask in scenario.asks]
    if not any(question.evidence for question in questions):
        if not (plan.answers or ((plan.archive or plan.subtitles) and any(one.spoken for one in questions))):
            raise InputError("no question has evidence, so there is no recall to measure; add --model for accuracy")
        if ORACLE in plan.selectors:
            raise InputError(f"{ORACLE} needs questions with evidence")
    is_open = next((question for question in questions if not question.options), None)
    if is_open and plan.answers and not plan.judge_url:
        raise InputError(f"{is_open.place} is an open question, which needs a judge; add --judge-url")
