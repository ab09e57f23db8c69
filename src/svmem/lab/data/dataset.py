"""Questions joined to their videos, with everything checked before any long work."""

import dataclasses
import os
import unicodedata
import warnings
from pathlib import Path

from svmem.common.cache import Cache
from svmem.common.progress import activity
from svmem.errors import DataWarning, InputError
from svmem.lab.data import fields
from svmem.lab.data.clip import Clip
from svmem.lab.data.formats import gather_questions
from svmem.lab.data.preparation import check_readable, measure
from svmem.lab.data.problems import Problems
from svmem.lab.data.question import LabelledQuestion, track_of
from svmem.lab.data.rows import Row, read_rows
from svmem.lab.data.scenario import Ask, Scenario
from svmem.lab.workers import IN_PROCESS, Workers

# Published times are rounded, and may pass the last frame by this much.
_END_SLACK_SECONDS = 2


class Dataset:
    def __init__(
        self,
        questions: Path,
        videos: Path,
        cache: Cache,
        workers: Workers = IN_PROCESS,
        stream_list: Path | None = None,
    ) -> None:
        """If a question is bad, the rows of `stream_list` are checked too, so that one run names them all."""
        if not videos.is_dir():
            raise InputError(f"the videos folder {videos} does not exist")
        self.cache = cache
        self.questions: dict[Clip, list[LabelledQuestion]] = {}
        self._videos, self._workers = videos, workers
        self._clips: dict[Path, Clip] = {}

        problems = Problems()
        with activity("Checking the questions and videos"):
            for question in gather_questions(questions, problems):
                with problems.at(question.place):
                    self.questions.setdefault(self._clip(question.videos), []).append(question)
        timed = [
            clip
            for clip, asked in self.questions.items()
            if any(q.evidence or q.spoken or q.ask_at is not None for q in asked)
        ]
        for asked in self.questions.values():
            track = track_of(asked)
            for question in (question for question in asked if question.track not in (None, track)):
                problems.add(question.place, f"its track is {question.track!r}, but its video's is {track!r}")
            asked[:] = [dataclasses.replace(question, track=track) for question in asked]
        unreadable = measure(timed, workers)
        for clip in timed:
            for question in self.questions[clip]:
                with problems.at(question.place):
                    if clip in unreadable:
                        raise InputError(unreadable[clip])
                    _check_times(question, clip)
        if problems and stream_list:
            self._gather_scenarios(stream_list, problems)
        problems.raise_any()

    def single_scenarios(self) -> list[Scenario]:
        """Each video on its own, asked at each question's time."""
        check_readable(self.questions, self._workers)
        return [
            Scenario(
                self.name_of(clip),
                track_of(questions) or "single",
                [clip],
                [
                    Ask(question.ask_at or clip.length, question, clip, question.evidence, question.spoken)
                    for question in questions
                ],
            )
            for clip, questions in self.questions.items()
        ]

    def listed_scenarios(self, path: Path) -> list[Scenario]:
        scenarios = self._gather_scenarios(path, problems := Problems())
        problems.raise_any()

        asked = {ask.question.id for scenario in scenarios.values() for ask in scenario.asks}
        if not asked:
            raise InputError(f"no stream in {path} asks any of the questions")
        if unasked := [q for questions in self.questions.values() for q in questions if q.id not in asked]:
            message = f"no stream in {path} asks {len(unasked)} of the questions, the first at {unasked[0].place}"
            warnings.warn(message, DataWarning, stacklevel=1)
        return list(scenarios.values())

    def name_of(self, clip: Clip) -> str:
        inside = clip.path.is_relative_to(self._videos)
        return (clip.path.relative_to(self._videos) if inside else clip.path).as_posix()

    def _gather_scenarios(self, path: Path, problems: Problems) -> dict[str, Scenario]:
        scenarios: dict[str, Scenario] = {}
        for row in read_rows(path, ("clips",), problems):
            with problems.at(row.place):
                scenario = self._scenario(row)
                if scenarios.setdefault(scenario.id, scenario) is not scenario:
                    raise InputError(f"the id {scenario.id!r} is used more than once")
        return scenarios

    def _scenario(self, row: Row) -> Scenario:
        clips = [self._clip((fields.as_text(name),)) for name in fields.as_list(row["clips"])]
        background = self._clip((fields.as_text(row["background"]),)) if row.get("background") else None
        name = fields.as_text(row.get("id", row.number))
        scenario = Scenario(name, fields.as_text(row.get("track", "single")), clips)
        given = row.get("ask_at", scenario.length)
        times = sorted(set(map(fields.as_seconds, fields.as_list(given) if isinstance(given, str | list) else [given])))
        for time in times:
            _check_ask_time(time, scenario.length)
        asks = [
            ask
            for time in times
            for clip in dict.fromkeys(clips)
            if clip is not background
            for ask in scenario.asks_at(time, clip, self.questions.get(clip, ()))
        ]
        return dataclasses.replace(scenario, asks=asks)

    def _clip(self, names: tuple[str, ...]) -> Clip:
        # Windows writes backslashes, and macOS stores accents apart from their letters.
        spellings = [spelling for name in names for spelling in (name, name.replace("\\", "/"))]
        spellings += [unicodedata.normalize("NFD", spelling) for spelling in spellings]
        paths = (self._videos / spelling for spelling in spellings)
        if (path := next((path for path in paths if path in self._clips or os.path.lexists(path)), None)) is None:
            raise InputError(f"the video {self._videos / names[0]} does not exist")
        if path not in self._clips:
            self._clips[path] = Clip(path, self.cache)
        return self._clips[path]


def _check_times(question: LabelledQuestion, clip: Clip) -> None:
    if question.ask_at is not None:
        _check_ask_time(question.ask_at, clip.length)
    for group in question.evidence + question.spoken:
        if (begins := min(first for first, _ in group)) >= (question.ask_at or clip.length):
            end = f"it is asked at {question.ask_at:g} s" if question.ask_at else f"the video ends at {clip.length} s"
            raise InputError(f"the evidence begins at {begins} s, but {end}")


def _check_ask_time(time: float, length: int) -> None:
    if not 0 < time <= length + _END_SLACK_SECONDS:
        raise InputError(f"the ask time {time:g} s must be after 0 and within the video's {length} s")
