"""Question files: our own format, and benchmarks and training sets as they are published.

Each reader turns one row into its questions. A file's format is known by its first row's fields.
"""

import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from svmem.common.text_files import read_text
from svmem.errors import DataWarning, InputError
from svmem.lab.data import fields
from svmem.lab.data.problems import Problems
from svmem.lab.data.question import CHOICE_PROMPT, LabelledQuestion, PublishedSubtitles
from svmem.lab.data.rows import Row, read_rows

Reader = Callable[[Row], Iterator[LabelledQuestion]]

_OWN_FIELDS = {
    "id",
    "video",
    "question",
    "answer",
    "options",
    "ask_at",
    "ask_time",
    "evidence",
    "kind",
    "track",
    "paraphrase",
}
_OPTION_COLUMN = re.compile(r"(?:option_?)?([a-z])|option_?(\d+)")
_VIDEO_MME_PROMPT = (
    "Select the best answer to the following multiple-choice question based on the video. Respond with only "
    "the letter (A, B, C, or D) of the correct option.\n{question}\n{options}\nThe best answer is:"
)
_RVS_PROMPT = "Answer the following open-ended question based on the video. {question}"


def read_questions(path: Path) -> list[LabelledQuestion]:
    questions = gather_questions(path, problems := Problems())
    problems.raise_any()
    return questions


def gather_questions(path: Path, problems: Problems) -> list[LabelledQuestion]:
    """Those of the rows that are sound."""
    rows = read_rows(path, ("video", "question", "answer"), problems)
    reader = _reader_for(path, rows)
    questions, questionless = [], 0
    for row in rows:
        with problems.at(row.place):
            found = list(reader(row))
            questions += found
            questionless += not found
    counts = Counter(question.id for question in questions)
    for question in questions:
        if counts[question.id] > 1:
            problems.add(question.place, f"the id {question.id!r} is used more than once")
    if not (questions or problems):
        raise InputError(f"{path} has no questions on video that come with an answer")
    if questionless:
        message = f"{path}: left out {questionless:,} rows that are about still images or have no public answer"
        warnings.warn(message, DataWarning, stacklevel=1)
    return questions


def _reader_for(path: Path, rows: list[Row]) -> Reader:
    names = set(rows[0].fields)
    published: list[tuple[set[str], Reader]] = [
        ({"videoid", "question_id"}, _video_mme),
        ({"video_path", "duration_group"}, _long_video_bench),
        ({"video_idx", "option"}, _ego_schema_table),
        ({"q_uid"}, partial(_ego_schema_original, cache(lambda: _subset_answers(path)))),
        ({"video_path", "conversations"}, _rvs_ego_rekv),
        ({"video_id", "answer_type"}, _rvs_ego_official),
        ({"problem", "data_type"}, _video_r1),
        ({"video", "conversations"}, _long_vila),
    ]
    for marks, reader in published:
        if marks <= names:
            return reader
    if {"video_id", "questions"} <= names:
        raise InputError(f"{path} is Video-MME's answer template, which names no video files; use its Parquet file")
    unknown = {name for row in rows for name in row.fields if not _OPTION_COLUMN.fullmatch(name)} - _OWN_FIELDS
    if unknown:
        warnings.warn(f"{path}: ignoring the fields {', '.join(sorted(unknown))}", DataWarning, stacklevel=1)
    return _own


def _own(row: Row) -> Iterator[LabelledQuestion]:
    columns = [(match, value) for name, value in row.fields.items() if (match := _OPTION_COLUMN.fullmatch(name))]
    columns.sort(key=lambda column: ord(column[0][1]) if column[0][1] else int(column[0][2]))
    options = fields.as_options(fields.as_list(row.get("options", [value for _, value in columns])))
    answer = fields.as_text(row["answer"])
    ask_at = row.get("ask_at", row.get("ask_time"))
    evidence = fields.as_evidence(row.get("evidence", []))
    common: dict[str, Any] = {
        "ask_at": None if ask_at is None else fields.as_seconds(ask_at),
        "spoken" if fields.as_text(row.get("kind", "any")).casefold() == "speech" else "evidence": evidence,
        "is_paraphrase": None if row.get("paraphrase") is None else fields.as_truth(row["paraphrase"]),
        "track": fields.as_text(row["track"]).casefold() if row.get("track") is not None else None,
    }
    name, video = row.get("id", row.number), (fields.as_text(row["video"]),)
    right = fields.option_by_text(answer, options) if len(options) > 1 else None
    yield _question(row, name, video, row["question"], answer if right is None else right, options, "kind", **common)


def _video_mme(row: Row) -> Iterator[LabelledQuestion]:
    options = fields.as_options(fields.as_list(row["options"]))
    right = fields.option_by_letter(fields.as_text(row["answer"]), options)
    videos = _candidates("data", *(f"{row['videoid']}.{suffix}" for suffix in ("mp4", "MP4", "mkv")))
    yield _question(
        row,
        row["question_id"],
        videos,
        row["question"],
        right,
        options,
        "duration",
        template=_VIDEO_MME_PROMPT,
        subtitles=PublishedSubtitles(f"subtitle/{row['videoid']}.srt"),
    )


def _long_video_bench(row: Row) -> Iterator[LabelledQuestion]:
    padded = [row.get(f"option{number}", "N/A") for number in range(5)]
    listed = row.get("candidates") or [option for option in padded if option != "N/A"]
    options = tuple(map(fields.as_text, fields.as_list(listed)))
    right = fields.option_by_number(row["correct_choice"], options)
    videos = _candidates("videos", row["video_path"])
    start = fields.as_seconds(row.get("starting_timestamp_for_subtitles", 0))
    subtitles = PublishedSubtitles(f"subtitles/{row['subtitle_path']}", start) if row.get("subtitle_path") else None
    yield _question(
        row,
        row["id"],
        videos,
        row["question"],
        right,
        options,
        "duration_group",
        template=CHOICE_PROMPT + "\n",
        subtitles=subtitles,
    )


def _ego_schema_table(row: Row) -> Iterator[LabelledQuestion]:
    if "answer" in row.fields:
        options = fields.as_options(fields.as_list(row["option"]))
        videos = _candidates("videos", f"{row['video_idx']}.mp4", f"{row['video_idx']}.MP4")
        right = fields.option_by_number(row["answer"], options)
        yield _question(row, row["question_idx"], videos, row["question"], right, options)


def _ego_schema_original(answers: Callable[[], dict[str, Any]], row: Row) -> Iterator[LabelledQuestion]:
    if (name := fields.as_text(row["q_uid"])) in answers():
        options = tuple(fields.as_text(row[f"option_{number}"]) for number in range(5))
        right = fields.option_by_number(answers()[name], options)
        yield _question(row, name, _candidates("videos", f"{name}.mp4"), row["question"], right, options)


def _subset_answers(questions: Path) -> dict[str, Any]:
    path = questions.with_name("subset_answers.json")
    try:
        return dict(json.loads(read_text(path)))
    except (ValueError, TypeError) as error:
        raise InputError(f"EgoSchema's answers cannot be read: {error}") from None


def _rvs_ego_official(row: Row) -> Iterator[LabelledQuestion]:
    """Asked at the end of the whole clip, as the official code does."""
    videos = _candidates("ego4d_frames", row["video_id"], f"{row['video_id']}.mp4")
    answer = fields.as_text(row["answer"])
    yield _question(row, row["id"], videos, row["question"], answer, (), "answer_type", template=_RVS_PROMPT)


def _rvs_ego_rekv(row: Row) -> Iterator[LabelledQuestion]:
    given = fields.as_text(row["video_path"])
    videos = (given, *_candidates("videos", PurePosixPath(given).name))
    for number, record in enumerate(fields.as_list(row["conversations"]), 1):
        turn = Row.of(f"question {number}", record)
        name, answer = f"{row['video_id']}-{number}", fields.as_text(turn["answer"])
        yield _question(row, name, videos, turn["question"], answer, ask_at=fields.as_seconds(turn["end_time"]))


def _video_r1(row: Row) -> Iterator[LabelledQuestion]:
    if row["data_type"] != "video":
        return
    if not (tagged := re.search(r"<answer>\s*(\S.*?)\s*</answer>", fields.as_text(row["solution"]), re.DOTALL)):
        raise InputError("the solution has no <answer>")
    options = fields.as_options(fields.as_list(row["options"])) if row["problem_type"] == "multiple choice" else ()
    answer = fields.option_by_letter(tagged[1], options) if options else tagged[1]
    yield _question(row, row.number, (fields.as_text(row["path"]),), row["problem"], answer, options, "problem_type")


def _long_vila(row: Row) -> Iterator[LabelledQuestion]:
    turns = [fields.as_text(Row.of("a turn", turn)["value"]) for turn in fields.as_list(row["conversations"])]
    if len(turns) % 2:
        raise InputError("a question has no answer")
    for number in range(0, len(turns), 2):
        name = f"{row.number}-{number // 2 + 1}"
        text = turns[number].replace("<video>", "")
        yield _question(row, name, _candidates("videos", row["video"]), text, turns[number + 1])


def _question(
    row: Row,
    name: Any,
    videos: tuple[str, ...],
    text: Any,
    answer: str | int,
    options: tuple[str, ...] = (),
    kind_field: str = "",
    **rest: Any,
) -> LabelledQuestion:
    """`answer` is the answer's text, or the number of the right option."""
    kind = row.get(kind_field)
    return LabelledQuestion(
        id=fields.as_text(name),
        place=row.place,
        videos=videos,
        text=fields.as_text(text),
        answer=answer if isinstance(answer, str) else options[answer],
        options=options,
        right_option=None if isinstance(answer, str) else answer,
        kind=None if kind is None else fields.as_text(kind).casefold(),
        **rest,
    )


def _candidates(folder: str, *names: Any) -> tuple[str, ...]:
    """The videos folder may be the data set's root, or the folder that holds the files."""
    return tuple(f"{prefix}{name}" for name in names for prefix in ("", f"{folder}/"))
