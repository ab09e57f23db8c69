import dataclasses
import json

import pytest
from support.datasets import write_rows

from svmem import InputError
from svmem.common.cache import Cache
from svmem.errors import DataWarning
from svmem.lab.data.dataset import Dataset
from svmem.lab.data.formats import read_questions

pytestmark = pytest.mark.filterwarnings("error::svmem.errors.DataWarning")

ROW = {
    "id": "q1",
    "video": "a.mp4",
    "question": "What is in the café, on the left?",
    "options": ["Tea", "3.50", "Crème"],
    "answer": "Crème",
    "ask_at": 62.5,
    "evidence": [[[3, 5], [9, 9]], [[20, 21]]],
}
CSV = (
    "id,video,question,options,answer,ask_at,evidence\n"
    'q1,a.mp4,"What is in the café, on the left?",Tea | 3.50 | Crème,Crème,62.5,3-5 | 9 & 20-21\n'
)
SPREADSHEET = (
    "sep=;\r\nMy questions;;\r\n;;\r\n"
    "ID;Video ;Question;Option A;Option B;Option C;Answer;Ask time;Evidence;;\r\n;;;;\r\n"
    "q1;a.mp4;What is in the café, on the left?;Tea;3.50;Crème;c;1:02,5;[[[3,5],[9,9]],[[20,21]]];;\r\n\r\n"
)


def read(path, content):
    path.write_bytes(content)
    return [dataclasses.replace(question, place="") for question in read_questions(path)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.csv", CSV),
        ("q.csv", CSV.replace("\n", "\r")),
        ("q.csv", SPREADSHEET),
        ("q.txt", SPREADSHEET.replace(";", "\t")),
        ("q.jsonl", "\r\n" + json.dumps(ROW, ensure_ascii=False) + "\r\n\r\n"),
        ("q.json", json.dumps([ROW], ensure_ascii=False, indent=2)),
    ],
    ids=["csv", "old-mac", "spreadsheet", "tabs", "jsonl", "json"],
)
def test_saved_any_way_it_reads_the_same(tmp_path, name, text, encoding):
    (clean,) = read(tmp_path / "clean.jsonl", json.dumps(ROW).encode())
    assert (clean.right_option, clean.ask_at, clean.evidence) == (2, 62.5, (((3, 5), (9, 9)), ((20, 21),)))
    assert read(tmp_path / name, text.encode(encoding)) == [clean]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answer": "Coffee"}, "none of the 3 options"),
        ({"answer": ""}, "'answer' is missing"),
        ({"options": ["Crème"]}, "2 to 26 options"),
        ({"options": ["Crème", "Crème"]}, "more than one option"),
        ({"ask_at": "1,234"}, "not a time"),
        ({"ask_at": 0}, "must be after 0"),
        ({"ask_at": 500}, "within the video's 70 s"),
        ({"evidence": [3, 5]}, "not groups of spans"),
        ({"evidence": [[3, 5]]}, "not groups of spans"),
        ({"evidence": "5-3"}, "ends before it begins"),
        ({"evidence": "65-66"}, "asked at 62.5 s"),
        ({"video": "gone.mp4"}, "gone.mp4 does not exist"),
        ({"video": "questions.jsonl"}, "not a readable video"),
        ({"id": "q1"}, "used more than once"),
    ],
)
def test_a_bad_row_is_named_with_its_line(tmp_path, gates, change, cause):
    path = write_rows(tmp_path / "q.jsonl", [ROW, {}, ROW | {"id": "q2"} | change])
    with pytest.raises(InputError, match=f"q.jsonl line 3: .*{cause}"):
        Dataset(path, gates.parent, Cache())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.jsonl", json.dumps(ROW) + "\n{'video': 1}\n", "line 2: not valid JSON"),
        ("q.json", "[" + json.dumps(ROW), "before its list is closed"),
        ("q.csv", CSV.replace('"', ""), "line 2: more cells than columns"),
        ("q.csv", CSV.replace('left?"', "left?"), "line 2: not valid CSV"),
        ("q.csv", "film,question\n", "no header row"),
        ("q.csv", "video,question,answer\n", "no rows"),
    ],
)
def test_broken_files(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name, text.encode())


def test_all_bad_rows_are_reported_at_once(tmp_path, gates):
    rows = [{"video": f"{number}.mp4", "question": "Why?", "answer": "So"} for number in range(3)]
    with pytest.raises(InputError, match=r"(?s)3 problems.*line 1.*line 2.*line 3"):
        Dataset(write_rows(tmp_path / "q.jsonl", rows), gates.parent, Cache())


def test_one_run_names_every_kind_of_bad_row_however_many_there_are_of_one(tmp_path, gates):
    rows = [ROW | {"id": number, "video": f"{number}.mp4"} for number in range(30)]
    path = write_rows(tmp_path / "q.jsonl", [*rows, ROW | {"ask_at": 500}, ROW | {"id": "x", "answer": "Coffee"}])
    path.write_text(path.read_text() + "{broken\n" + json.dumps(ROW | {"id": "y", "evidence": "5-3"}))
    scenarios = write_rows(tmp_path / "s.jsonl", [{"clips": ["a.mp4"], "ask_at": "soon"}])
    with pytest.raises(InputError, match="35 problems") as refusal:
        Dataset(path, gates.parent, Cache(), stream_list=scenarios)
    for cause in ("0.mp4 does not", "line 31: the ask", "line 32: the answer", "line 33: not valid", "line 34", "soon"):
        assert cause in str(refusal.value)


def test_a_list_on_one_line_needs_no_ids(tmp_path):
    rows = [{"video": "a.mp4", "question": "Why?", "answer": "So"}] * 2
    assert [question.id for question in read(tmp_path / "q.json", json.dumps(rows).encode())] == ["1", "2"]


def test_a_misspelt_field_is_not_ignored_silently(tmp_path):
    with pytest.warns(DataWarning, match="optoins"):
        read_questions(write_rows(tmp_path / "q.jsonl", [ROW | {"optoins": 1}]))


def test_streams_ask_what_has_begun_and_not_the_background(tmp_path, gates):
    row = {"id": "s", "clips": ["b.mp4", "a.mp4", "b.mp4"], "ask_at": [100, 101, 210], "background": "b.mp4"}
    with pytest.warns(DataWarning, match="asks 2 of the questions"):
        (scenario,) = Dataset(gates, gates.parent, Cache()).listed_scenarios(write_rows(tmp_path / "s.jsonl", [row]))
    assert [(ask.time, ask.evidence) for ask in scenario.asks] == [
        (101, (((100, 102),),)),
        (210, (((100, 102),),)),
        (210, (((103, 139),),)),
    ]
