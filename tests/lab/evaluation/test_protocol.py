import json
import re
import shutil
from pathlib import Path

import pytest
from support.cards import INPUTS
from support.datasets import write_rows, write_scenes
from support.matching import Parrot
from support.models import SMALL_MODEL
from support.servers import completion, scripted_server

from svmem import InputError, Memory, ModelError, load_model
from svmem.common.cache import Cache
from svmem.errors import DataWarning
from svmem.lab.data.dataset import Dataset
from svmem.lab.evaluation.metrics import summarise
from svmem.lab.evaluation.plan import DEFAULT_SCORER, Plan
from svmem.lab.evaluation.run import evaluate
from svmem.lab.evaluation.table import tables
from svmem.models.vlm import DEFAULT_MODEL
from svmem.selectors.catalog import ONLINE_NAMES
from svmem.sources import Source


def scenarios_of(questions, videos=None):
    return Dataset(questions, videos or questions.parent, Cache()).single_scenarios()


def results_of(scenarios, *selectors, k=4, **options):
    records = evaluate(scenarios, Plan(selectors, (k,), **options))
    return {result["selector"]: result for result in summarise(records, selectors)}


def test_changing_the_future_or_the_question_changes_nothing(tmp_path):
    # Written once, as x264 does not always make the same pixels of the same pictures.
    past = write_scenes(tmp_path / "past.mp4", [("coffee", 9), ("47", 3), ("chelsea", 8)]).read_bytes()

    def held(folder, future, question):
        folder.mkdir()
        (folder / "past.mp4").write_bytes(past)
        write_scenes(folder / "future.mp4", future)
        row = {"video": "past.mp4", "question": question, "answer": "So", "evidence": "9-11"}
        listed = write_rows(folder / "s.jsonl", [{"clips": ["past.mp4", "future.mp4"], "ask_at": [14, 20, 22]}])
        scenarios = Dataset(write_rows(folder / "q.jsonl", [row]), folder, Cache()).listed_scenarios(listed)
        return [(record.ask_at, record.frames) for record in evaluate(scenarios, Plan(tuple(ONLINE_NAMES), (3,)))]

    first = held(tmp_path / "a", [("rocket", 4)], "Which gate?")
    second = held(tmp_path / "b", [("12", 1), ("astronaut", 30)], "Which cat?")
    assert [entry for entry in first if entry[0] <= 20] == [entry for entry in second if entry[0] <= 20]
    assert first != second
    assert all(max(frames) < time for time, frames in first)


@pytest.mark.long
def test_replay_holds_what_a_live_memory_holds(gates):
    records = evaluate(scenarios_of(gates)[:1], Plan(("merge", "agent"), (4,)))
    for record in (record for record in records if record.selector != "uniform"):
        live = Memory(4, record.selector).watch(gates.parent / "a.mp4", until=record.ask_at)
        assert record.frames == tuple(frame.time for frame in live.frames)


@pytest.mark.long
def test_the_archive_row_shows_what_ask_shows_and_nothing_from_later(svmem, tmp_path):
    write_scenes(tmp_path / "a.mp4", [("coffee", 4), ("47", 3), ("rocket", 4), ("chelsea", 4)], sway=1)
    rows = [
        {"video": "a.mp4", "question": "What was the gate number?", "answer": "47", "evidence": "4-6"},
        {"video": "a.mp4", "question": "What colour was the cat?", "answer": "Red", "evidence": "0-3", "ask_at": 11},
    ]
    scenarios = scenarios_of(questions := write_rows(tmp_path / "q.jsonl", rows))
    early, late = (one for one in evaluate(scenarios, Plan(("archive",), (1,), archive=9)) if one.selector == "archive")
    assert (early.archived, late.archived, late.frames) == (3, 4, (4,)) and max(early.frames) < 11
    Memory(1).watch(tmp_path / "a.mp4").ask(rows[0]["question"], model=(model := Parrot()))
    assert late.briefing in model.words and "GATE 47" in late.briefing

    shown = svmem("eval", questions, "--videos", tmp_path, "--selectors", "uniform", "--archive", 9, "-k", 1).stdout
    assert re.search(r"question picks\s+archive +[\d.]+ +\S+ +100.0 +3.5 +1.0", shown)


@pytest.mark.long
def test_recall_on_the_test_streams(footage):
    scenarios = Dataset(footage / "questions-test.jsonl", footage, Cache()).listed_scenarios(
        footage / "streams-test.jsonl"
    )

    def check(played, expected, points):
        results = summarise(evaluate(played, Plan(tuple(expected), (16,))), list(expected))
        for name, figures in expected.items():
            recalls = [100 * result["recall"] for result in results if result["selector"] == name]
            assert recalls == pytest.approx(figures, abs=points)

    check(scenarios, {"uniform": [79.9, 41.4, 5.3], "fifo": [48.0, 10.0, 0.0], "coverage": [75.5, 41.4, 7.9]}, 0.1)
    # Encoding is slow, so these get the shorter clips. Features differ a little between processors.
    shorter = [scenario for scenario in scenarios if scenario.track == "idle" or scenario.length < 150]
    check(shorter, {"merge": [89.4, 94.7], "distinct": [93.4, 97.4], "agent": [96.9, 94.7]}, 7)


@pytest.mark.torch
def test_query_aware_selectors_find_the_sign(gates):
    results = results_of(scenarios_of(gates)[:1], "aks", "mllm-selector", "uniform", "oracle", "no-frames")
    assert [result["recall"] for result in results.values()] == [1, 1, 0.5, 1, 0]


@pytest.mark.torch
def test_clip_as_the_scorer(gates, tmp_path):
    import torch
    import transformers

    tiny = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    transformers.CLIPModel(transformers.CLIPConfig(text_config=tiny, vision_config=tiny)).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(DEFAULT_SCORER).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"image_processor_type": "CLIPImageProcessor"}')
    records = evaluate(scenarios_of(gates)[:1], Plan(("streamchat",), (4,), seeds=1, scorer=str(tmp_path)))
    assert {len(record.frames) for record in records} == {4}


@pytest.mark.long
def test_a_local_model_shares_passes_and_a_rerun_costs_nothing(gates, monkeypatch):
    from svmem.models.vlm.built_in import BuiltInModel

    passes = []
    read = BuiltInModel.predictions
    monkeypatch.setattr(BuiltInModel, "predictions", lambda *arguments: passes.append(1) or read(*arguments))
    results = results_of(scenarios_of(gates), "oracle", "no-frames", k=2, model=DEFAULT_MODEL)
    assert results["oracle"]["accuracy"] == 1 > results["no-frames"]["accuracy"]
    assert len(passes) <= 9  # of 12 asks: the two with no frames share one, and the second video's are cached

    monkeypatch.setattr(BuiltInModel, "predictions", None)
    monkeypatch.setattr(Source, "samples", None)
    monkeypatch.setattr(load_model(DEFAULT_MODEL), "visual_tokens", None)
    assert results_of(scenarios_of(gates), "oracle", "no-frames", k=2, model=DEFAULT_MODEL) == results


def test_a_server_gets_k_frames_and_unparsed_replies_are_wrong(gates):
    def respond(body):
        return completion("I cannot tell" if "gate" in body["messages"][0]["content"][-1]["text"] else "(B)")

    with scripted_server(respond) as (url, requests):
        result = results_of(scenarios_of(gates), "uniform", base_url=url)["uniform"]
        assert results_of(scenarios_of(gates), "uniform", base_url=url)["uniform"] == result
    assert (result["accuracy"], result["unparsed"]) == (0.5, 2)
    assert [len(body["messages"][0]["content"]) for _, body in requests] == [2 * 4 + 1] * 4


def test_an_empty_reply_is_neither_scored_nor_cached_and_a_cut_one_is_counted(gates):
    silent_on = "?"

    def respond(body):
        is_silent = silent_on in body["messages"][0]["content"][-1]["text"]
        return completion("") if is_silent else completion("(B), as the frames show", finish="length")

    with scripted_server(respond) as (url, requests):
        with pytest.raises(ModelError, match=r"no question was answered.*empty reply"):
            results_of(scenarios_of(gates), "uniform", base_url=url)
        silent_on = "gate"
        with pytest.warns(DataWarning, match="leaves out 2 of 4 asks"):
            partly = results_of(scenarios_of(gates), "uniform", base_url=url)["uniform"]
        silent_on = "nothing"
        requests.clear()
        wholly = results_of(scenarios_of(gates), "uniform", base_url=url)["uniform"]
    assert (partly["accuracy"], partly["unanswered"], partly["unparsed"], partly["cut"]) == (1, 2, 0, 2)
    assert (wholly["accuracy"], wholly["unanswered"], len(requests)) == (0.75, 0, 2)


@pytest.mark.torch
def test_open_answers_go_to_a_judge_with_its_own_key(gates, tmp_path, monkeypatch):
    row = {"video": "a.mp4", "question": "What is the gate number?", "answer": "47", "evidence": "30-32"}
    scenarios = scenarios_of(write_rows(tmp_path / "q.jsonl", [row]), gates.parent)
    with pytest.raises(InputError, match=r"line 1 is an open question.*--judge-url"):
        results_of(scenarios, "oracle", model=SMALL_MODEL)

    def judge(body):
        agrees = re.search("Predicted answer: .*47", body["messages"][0]["content"][0]["text"])
        return completion(f"{{'pred': '{'yes' if agrees else 'no'}', 'score': 3}}")

    monkeypatch.setenv("SVMEM_API_KEY", "for-another-host")
    with scripted_server(judge) as (url, requests):
        results = results_of(scenarios, "oracle", "uniform", k=1, model=SMALL_MODEL, judge_url=url)
    assert [result["accuracy"] for result in results.values()] == [1, 0]
    assert requests[0][0]["Authorization"] is None


@pytest.mark.long
def test_the_command_with_a_plugin_and_a_report(svmem, gates, tmp_path):
    shutil.copy(Path(__file__).parents[3] / "examples/sharpest.py", tmp_path)
    rows = [json.loads(line) | {"kind": "$<b>$", "question": "<script>?"} for line in gates.read_text().splitlines()]
    arguments = ["eval", write_rows(tmp_path / "q.jsonl", rows), "--videos", gates.parent, "-k", "4,6", "-o", "out"]
    results = json.loads(svmem(*arguments, "--selectors", "sharpest:Sharpest,merge", "--json").stdout)["results"]
    assert [(result["selector"], result["track"], result["k"]) for result in results] == [
        (name, "single", k) for name in ("sharpest:Sharpest", "merge") for k in (4, 6)
    ]
    assert results[2]["recall"] == 1
    assert len((tmp_path / "out/records.jsonl").read_text().splitlines()) == 3 * 2 * 4
    report = (tmp_path / "out/report.html").read_text()
    assert report.count("data:image/png") == 3 and "data:image/jpeg" in report
    assert "<script" not in report and not re.search(r"https?://", report)
    assert "--overwrite" in svmem(*arguments, expect=1).stderr
    shown = " ".join(svmem(*arguments[:-2], "--selectors", "fifo,uniform").stdout.split())
    assert "Sees the whole video" in shown and "fewer than 20 questions give no interval" in shown
    assert "streamchat" not in shown + report and " to +" not in shown


def test_a_saved_memory_never_imports_its_selector(svmem, tmp_path, monkeypatch):
    example = (Path(__file__).parents[3] / "examples/sharpest.py").read_text()
    (tmp_path / "mine.py").write_text(example + "\nprint('imported', file=open('trace', 'w'))\n")
    watch = ["watch", INPUTS / "plain_2997.mp4", "-o", "out", "--resume", "--json"]
    svmem(*watch, "--selector", "mine:Sharpest", "-k", 3, "--until", 9)
    (tmp_path / "trace").unlink()
    assert "--selector mine:Sharpest" in svmem(*watch, expect=1).stderr
    monkeypatch.chdir(tmp_path)  # where an import would find it
    assert len(Memory.load("out").frames) == 3
    assert not (tmp_path / "trace").exists()
    assert json.loads(svmem(*watch, "--selector", "mine:Sharpest").stdout)["seen"] == 20


@pytest.mark.torch
def test_the_two_analyses(svmem, gates, tmp_path):
    known = write_rows(tmp_path / "known.jsonl", [{"video": "x", "question": "Which gate is it?", "answer": "1"}])
    arguments = ["--selectors", "merge,uniform", "-k", 3, "--ocr", "--trained-on", known, "--json", "-o", "out"]
    merge, uniform = json.loads(svmem("eval", gates, "--videos", gates.parent, *arguments).stdout)["results"]
    assert (merge["text_share"], uniform["text_share"]) == (pytest.approx(1 / 3), 0)
    assert [uniform["by_novelty"][third]["recall"] for third in ("familiar", "unfamiliar")] == [0, 1]
    assert "likeness to the training questions" in (tmp_path / "out/report.html").read_text()


def test_tracks_are_reported_apart_and_speech_is_no_frames_evidence(gates):
    common = {"question": "What?", "answer": "So", "evidence": "30-32"}
    rows = [
        common | {"video": "a.mp4", "track": "Doors"},
        common | {"video": "a.mp4", "kind": "Speech", "evidence": "0-69"},
        common | {"video": "b.mp4"},
    ]
    results = summarise(
        evaluate(scenarios_of(write_rows(gates.with_name("t.jsonl"), rows)), Plan(("fifo",), (4,))), ["fifo"]
    )
    assert [(result["track"], result["recall"]) for result in results] == [("doors", 0), ("single", 0)]
    titles = ["doors, K = 4: 2 asks on 1 clip, 1 with evidence", "single, K = 4: 1 ask on 1 clip"]
    assert [table.title for table in tables(results)] == titles
    with pytest.raises(InputError, match=r"line 4.*its track is 'real', but its video's is 'doors'"):
        scenarios_of(write_rows(gates.with_name("t.jsonl"), [*rows, common | {"video": "a.mp4", "track": "real"}]))
