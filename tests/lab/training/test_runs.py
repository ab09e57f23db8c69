import itertools
import json
import shutil

import numpy as np
import pytest
from support.cards import INPUTS, card, write_video
from support.datasets import write_rows
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from svmem import InputError, Memory, ModelError, SvmemError
from svmem.common.cache import Cache
from svmem.lab.data.dataset import Dataset
from svmem.lab.training import branching, cold_start, grpo, stage
from svmem.lab.training.policy import Policy
from svmem.lab.training.recipe import SHIPPED, Recipe, read_recipe
from svmem.lab.training.run import train
from svmem.selectors.agent.checkpoint import load_agent

QUICK = {
    "agent": {"preset": "compact"},
    "data": {"validation_streams": 1},
    "cold_start": {"capacities": [4], "rounds": 3, "streams_per_round": 1, "steps_per_round": 3, "mixing_weights": []},
    "grpo": [{"reward": "recall", "groups": 6, "group_size": 16, "capacity": 6, "validate_every": 2}],
}


def run(gates, folder, recipe=QUICK, **options):
    return train(Dataset(gates, gates.parent, Cache()).questions, Recipe.model_validate(recipe), folder, **options)


def weights(folder):
    return (folder / "agent.safetensors").read_bytes()


@pytest.fixture(scope="module")
def finished(gates, tmp_path_factory):
    run(gates, folder := tmp_path_factory.mktemp("run"))
    return folder


def test_smoke_goes_from_videos_to_a_selector(svmem, gates, tmp_path):
    svmem("train", gates, "--videos", gates.parent, "--recipe", "smoke", "-o", "out")
    assert weights(tmp_path / "out") != weights(tmp_path / "out/cold-start")
    logged = EventAccumulator(str(tmp_path / "out/grpo-1/log")).Reload().Tags()["scalars"]
    assert {"reward", "alpha", "kl", "entropy", "keep_rate", "validation/reward"} <= set(logged)
    result = json.loads(svmem("watch", gates.parent / "a.mp4", "--selector", "out", "-k", 7, "--json").stdout)
    assert len(result["frames"]) == 7


def test_the_full_sized_paper_preset_takes_a_real_step_of_each_stage(gates, tmp_path):
    recipe = {
        "agent": {"preset": "paper", "encoder": "facebook/dinov2-base"},
        "data": {"validation_streams": 1, "min_seconds": 8},
        "cold_start": QUICK["cold_start"]
        | {"teacher_encoder": "facebook/dinov2-small", "rounds": 1, "steps_per_round": 1, "batch_size": 4}
        # A small step leaves the policy undecided. Rollouts that all end alike would give no update.
        | {"learning_rate": 1e-6},
        "grpo": [{"groups": 1, "group_size": 4, "capacity": 2, "epochs": 1, "trained_steps": 4, "daad": False}],
    }
    shutil.copy(INPUTS / "plain_2997.mp4", tmp_path / "a.mp4")
    (tmp_path / "q.csv").write_text("video,question,answer,evidence\na.mp4,What is the yellow number?,15,15\n")
    run(tmp_path / "q.csv", tmp_path / "out", recipe)

    cold, tuned = load_agent(str(tmp_path / "out/cold-start")), load_agent(str(tmp_path / "out"))
    start = Policy.untrained(cold.config, 0).as_numpy()
    assert sum(array.size for array in tuned.weights.values()) > 109e6
    for name in ("semantic.0.attention.input.weight", "temporal.1.feed_forward.output.weight"):
        assert not np.array_equal(start.weights[name], cold.weights[name])
        assert not np.array_equal(cold.weights[name], tuned.weights[name])
    shutil.rmtree(tmp_path / "out")


@pytest.mark.parametrize(
    ("module", "function", "calls", "in_all"), [(cold_start, "imitate", 4, 11), (grpo, "train_group", 3, 7)]
)
def test_a_killed_run_resumes_exactly(gates, finished, tmp_path, monkeypatch, module, function, calls, in_all):
    real, made = getattr(module, function), []

    def dying(*arguments):
        made.append(1)
        result = real(*arguments)
        if len(made) == calls + 1:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(stage, "_SECONDS_BETWEEN_SAVES", 1e-9)
    monkeypatch.setattr(module, function, dying)
    with pytest.raises(KeyboardInterrupt):
        run(gates, tmp_path)
    run(gates, tmp_path)
    assert weights(tmp_path) == weights(finished)
    assert len(made) == in_all  # only the broken step was done twice


def test_branching_on_tracks_resumes_exactly(gates, tmp_path, monkeypatch):
    rows = [json.loads(line) for line in gates.read_text().splitlines()]
    questions = write_rows(gates.with_name("tracked.jsonl"), [row | {"track": "Gates"} for row in rows])
    phase = {"reward": "recall", "branching": True, "capacity": 2, "trained_steps": 4, "groups": 20}
    recipe = QUICK | {"agent": {"preset": "sensing"}, "grpo": [phase | {"imagined": {"gates": 0.5}}]}
    monkeypatch.setattr(branching, "_STREAMS_PER_ROUND", 2)
    *_, summary = run(questions, tmp_path / "whole", recipe)
    assert summary["groups"] == 24 and weights(tmp_path / "whole") != weights(tmp_path / "whole/cold-start")

    real, rounds = branching.train_round, itertools.count()
    monkeypatch.setattr(stage, "_SECONDS_BETWEEN_SAVES", 1e-9)
    monkeypatch.setattr(branching, "train_round", lambda *given: 1 / 0 if next(rounds) == 1 else real(*given))
    with pytest.raises(ZeroDivisionError):
        run(questions, tmp_path / "broken", recipe)
    run(questions, tmp_path / "broken", recipe)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    run(questions, tmp_path / "labelled", recipe | {"grpo": [phase]})
    assert weights(tmp_path / "labelled") != weights(tmp_path / "whole")


def test_stages_run_alone(gates, finished, tmp_path):
    with pytest.raises(InputError, match="--init"):
        run(gates, tmp_path / "a", stages=["grpo"])
    assert run(gates, tmp_path / "a", stages=["features"]) == []
    run(gates, tmp_path / "a", stages=["cold-start"])
    run(gates, tmp_path / "b", init=str(tmp_path / "a"))
    assert weights(tmp_path / "a") == weights(finished / "cold-start") != weights(tmp_path / "b") == weights(finished)


def test_a_folder_belongs_to_one_run(gates, finished, tmp_path):
    with pytest.raises(InputError, match="another recipe"):
        run(gates, finished, QUICK | {"seed": 1})
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="not empty"):
        run(gates, tmp_path)


def test_a_run_that_daad_shuts_stops_and_says_why(gates, tmp_path):
    with pytest.raises(SvmemError, match=r"DAAD shut.*daad_lambda is -5"):
        run(gates, tmp_path, QUICK | {"grpo": [QUICK["grpo"][0] | {"daad_lambda": -5}]})


def test_videos_that_leave_the_agent_no_choice(tmp_path):
    write_video(tmp_path / "a.mp4", [card(1)] * 12, fps=1)
    (tmp_path / "q.csv").write_text("video,question,answer,evidence,track\na.mp4,What?,One,3,still\n")
    recipe = QUICK | {"agent": {"preset": "sensing"}, "data": {"tracks": {"Still": 0}}}
    with pytest.raises(InputError, match="nothing to learn; add videos"):
        run(tmp_path / "q.csv", tmp_path / "out", recipe)


def test_videos_that_are_too_short(gates, tmp_path):
    with pytest.raises(InputError, match="no video lasts 100 s"):
        run(gates, tmp_path, QUICK | {"data": {"min_seconds": 100}})


def test_checkpoint_mismatches_are_clear(finished, tmp_path):
    with pytest.raises(InputError, match="trained on features of facebook/dinov2-small"):
        Memory(4, str(finished), encoder="facebook/dinov2-base")
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    text = (finished / "agent.json").read_text()
    for old, new, cause in (
        ('"version": 1', '"version": 2', "upgrade"),
        ('"width": 32', '"width": 64', "do not match"),
    ):
        (tmp_path / "agent.json").write_text(text.replace(old, new))
        with pytest.raises(ModelError, match=cause):
            Memory(4, str(tmp_path))


def test_a_checkpoint_by_its_name_on_the_hub(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path / "models--someone--agent/snapshots/abc")
    (tmp_path / "models--someone--agent/refs").mkdir()
    (tmp_path / "models--someone--agent/refs/main").write_text("abc")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert Memory(4, "someone/agent").settings.encoder == "facebook/dinov2-small"


def test_a_memory_outlives_its_checkpoint(finished, tmp_path):
    shutil.copytree(finished, tmp_path / "agent")
    Memory(4, str(tmp_path / "agent")).watch(INPUTS / "plain_2997.mp4", until=6).save(tmp_path / "memory")
    shutil.rmtree(tmp_path / "agent")
    assert len(Memory.load(tmp_path / "memory").frames) == 4


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_recipes_are_valid(name):
    assert read_recipe(name).grpo


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[agent\n", "not valid TOML"),
        ('[agent]\npreset = "paper"\nwdith = 3', "agent.wdith"),
        ('[agent]\npreset = "paper"\nwidth = 50', "multiple of heads"),
        ('[agent]\npreset = "paper"\n[grpo]\ngroup_size = 1', "grpo.0.group_size"),
        ('[agent]\npreset = "sensing"\n[grpo]\nbranching = true', 'branching needs reward = "recall"'),
    ],
)
def test_bad_recipes(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text, "utf-8-sig")
    with pytest.raises(InputError, match=cause):
        read_recipe(str(tmp_path / "r.toml"))
