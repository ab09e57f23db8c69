"""Invented rows in each published layout, over real videos."""

import json
import shutil

import pyarrow.parquet
import pytest
from support.cards import card

from svmem.common.cache import Cache
from svmem.errors import DataWarning
from svmem.lab.data.dataset import Dataset

LETTERED = ["A. Tea.", "B. Soup.", "C. Bread.", "D. Salad.", "E. Rice."]
PLAIN = [option[3:] for option in LETTERED]


@pytest.fixture
def load(tmp_path, footage):
    def load(name, rows, video):
        if video:
            (tmp_path / video).parent.mkdir(parents=True)
            shutil.copy(footage / "slicing-tortillas-and-tomato.mp4", tmp_path / video)
        if name.endswith(".parquet"):
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / name)
        else:
            (tmp_path / name).write_text(json.dumps(rows))
        (scenario,) = Dataset(tmp_path / name, tmp_path, Cache()).single_scenarios()
        return scenario.asks

    return load


def test_video_mme(load):
    row = {"video_id": "017", "duration": "short", "videoID": "-aB3", "question_id": "017-2", "question": "What?"}
    (ask,) = load("test.parquet", [row | {"options": LETTERED[:4], "answer": "C"}], "data/-aB3.MP4")
    assert (ask.time, ask.question.answer, ask.question.kind) == (8, "Bread.", "short")
    assert ask.question.prompt.endswith("option.\nWhat?\nA. Tea.\nB. Soup.\nC. Bread.\nD. Salad.\nThe best answer is:")


@pytest.mark.parametrize(
    "options", [{"candidates": PLAIN[:4]}, {f"option{n}": text for n, text in enumerate([*PLAIN[:4], "N/A"])}]
)
def test_long_video_bench(load, options):
    row = {"id": "z_0", "video_id": "@me-z", "video_path": "z.mp4", "question": "What?", "duration_group": 15}
    (ask,) = load("lvb_val.json", [row | options | {"correct_choice": 0}], "videos/z.mp4")
    assert (ask.question.options, ask.question.right_option) == (tuple(PLAIN[:4]), 0)


@pytest.mark.parametrize("answer", ["1", 1])
def test_ego_schema_table(load, answer):
    row = {"question_idx": "00042", "video_idx": "u-1", "question": "What?", "option": LETTERED, "answer": answer}
    (ask,) = load("test.parquet", [row], "videos/u-1.mp4")
    assert ask.question.answer == "Soup."


def test_ego_schema_keeps_the_questions_with_public_answers(load, tmp_path):
    (tmp_path / "subset_answers.json").write_text('{"u-2": 4}')
    options = {f"option {number}": text for number, text in enumerate(PLAIN)}
    rows = [{"q_uid": name, "question": "What?"} | options for name in ("u-1", "u-2")]
    with pytest.warns(DataWarning, match="left out 1 rows"):
        (ask,) = load("questions.json", rows, "videos/u-2.mp4")
    assert ask.question.answer == "Rice."


def test_rvs_ego_official_is_asked_at_the_end_of_its_frames(load, tmp_path):
    (frames := tmp_path / "ego4d_frames/000301").mkdir(parents=True)
    for number in range(1, 12):
        card(number).save(frames / f"{number:06d}.jpg")
    row = {"id": "17", "video_id": "000301", "question": "What?", "answer": "An onion.", "answer_type": "what"}
    (ask,) = load("test_qa_ego4d.json", [row | {"start_time": 1080, "end_time": 1380}], None)
    assert (ask.time, ask.question.options, ask.question.answer) == (11, (), "An onion.")


def test_rvs_ego_rekv_is_asked_at_each_end_time(load):
    turns = [{"question": "What?", "answer": "Yes", "start_time": 1, "end_time": end} for end in (3, 7)]
    row = {"video_id": "u", "video_path": "data/rvs/ego/videos/u.mp4", "duration": 8.0, "conversations": turns}
    assert [ask.time for ask in load("ego4d_oe.json", [row], "videos/u.mp4")] == [3, 7]


def test_video_r1(load):
    row = {"problem_id": 1, "problem": "What?", "data_type": "video", "path": "./STAR/v.mp4", "options": LETTERED[:3]}
    rows = [
        row | {"problem_type": "multiple choice", "solution": "<answer>B</answer>"},
        row | {"problem_type": "free-form", "solution": "<answer> A\nmap </answer>"},
        row | {"data_type": "image", "path": "./x.jpg"},
    ]
    with pytest.warns(DataWarning, match="still images"):
        asks = load("Video-R1-260k.json", rows, "STAR/v.mp4")
    assert [ask.question.answer for ask in asks] == ["Soup.", "A\nmap"]


def test_long_vila(load):
    turns = [{"from": "human", "value": "What next? \n<video>"}, {"from": "gpt", "value": "They wave."}]
    (ask,) = load("train.parquet", [{"id": "a", "video": "a.mp4", "conversations": turns}], "videos/a.mp4")
    assert (ask.question.text, ask.question.answer) == ("What next?", "They wave.")
