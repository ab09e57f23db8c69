import json
import os
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from support import cluster, jobs
from support.cards import INPUTS, cards, write_video
from support.datasets import gate_dataset

from svmem import SvmemError, VideoWarning
from svmem.common.cache import Cache
from svmem.lab.data.dataset import Dataset
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.run import evaluate
from svmem.lab.training.recipe import Recipe
from svmem.lab.training.run import train
from svmem.lab.workers import IN_PROCESS, Failure, open_workers

KILLED = "support.jobs:MergeThatIsKilled"
ENV = {"PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.fixture(scope="module")
def running():
    with pytest.MonkeyPatch.context() as patch, cluster.two_nodes() as started:
        for name, value in cluster.ENV.items():
            patch.setenv(name, value)
        yield started


@pytest.fixture(scope="module")
def gates(tmp_path_factory):
    return gate_dataset(tmp_path_factory.mktemp("gates"), sway=1)


@pytest.fixture
def workers(running, tmp_path):
    with open_workers(running["address"], "auto", tmp_path) as pool:
        yield pool


def test_workers_last_and_trouble_stays_with_its_job(workers, running):
    assert len(set(workers.map(jobs.act, ["work"] * 20) + workers.map(jobs.act, ["work"] * 20))) <= 2
    with pytest.warns(VideoWarning, match="a damaged video"):
        outcomes = dict(workers.attempts(jobs.act, ["die", "fail", "warn", "work"]))
    assert "3 workers died" in outcomes[0].message and outcomes[1] == Failure("a bad video")
    assert isinstance(outcomes[2], int) and isinstance(outcomes[3], int)

    ours = {os.getpid(), *(process.pid for process in cluster.family(running["whole"]))}
    listening = {one.laddr.ip for one in psutil.net_connections() if one.pid in ours and one.status == "LISTEN"}
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1"}


def test_a_folder_that_a_node_cannot_see_is_refused(workers, tmp_path):
    (marker,) = tmp_path.glob(".svmem-shared-*")
    marker.rename(tmp_path / "hidden")
    with pytest.raises(SvmemError, match="does not share"):
        workers.map(jobs.act, ["work"])
    (tmp_path / "hidden").rename(marker)


def test_batch_equals_the_in_process_run_though_a_worker_is_killed(svmem, running, tmp_path):
    (tmp_path / "videos").mkdir()
    for number in range(3):
        write_video(tmp_path / f"videos/{number}.mp4", cards(8, fps=2, first=20 * number), fps=2)
    (tmp_path / "videos/bad.mp4").write_text("no video")
    command = ("batch", "videos", "-k", 3, "--selector", KILLED, "--json")
    svmem(*command, "-o", "here", expect=1, env=ENV)
    (tmp_path / "kill-me").touch()
    result = svmem(*command, "-o", "there", "--ray", running["address"], expect=1, env=ENV)
    assert not (tmp_path / "kill-me").exists()
    assert [one["status"] for one in json.loads(result.stdout)["videos"]] == ["watched"] * 3 + ["failed"]

    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    assert files(tmp_path / "there") == files(tmp_path / "here")


def test_eval_equals_the_in_process_run_though_a_worker_is_killed(svmem, running, gates, tmp_path):
    scenarios = Dataset(gates, gates.parent, Cache()).single_scenarios()
    expected = evaluate(scenarios, Plan(("agent", KILLED), (4,)))
    (tmp_path / "kill-me").touch()
    options = (
        "--videos",
        gates.parent,
        "--selectors",
        f"agent,{KILLED}",
        "-k",
        4,
        "-o",
        "out",
        "--ray",
        running["address"],
    )
    svmem("eval", gates, *options, env=ENV | {"SVMEM_CACHE": "cold"})
    assert not (tmp_path / "kill-me").exists()
    records = (tmp_path / "out/records.jsonl").read_text().splitlines()
    assert records == [json.dumps(vars(record)) for record in expected]


def test_training_gives_the_same_weights(workers, gates, tmp_path):
    recipe = Recipe.model_validate(
        {
            "agent": {"preset": "compact"},
            "data": {"validation_streams": 1},
            "cold_start": {"capacities": [2], "rounds": 1, "steps_per_round": 1, "mixing_weights": []},
            "grpo": [{"groups": 1, "group_size": 3, "capacity": 2, "daad": False}],
        }
    )
    weights = []
    for name, pool, cache in (("here", IN_PROCESS, Cache()), ("there", workers, Cache(tmp_path / "cold"))):
        train(Dataset(gates, gates.parent, cache, pool).questions, recipe, tmp_path / name, workers=pool)
        weights.append((tmp_path / name / "agent.safetensors").read_bytes())
    assert weights[0] == weights[1] != (tmp_path / "here/cold-start/agent.safetensors").read_bytes()


def test_an_address_with_no_cluster_is_refused(svmem):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        errors = svmem("batch", INPUTS, "-o", "out", "--ray", f"127.0.0.1:{deaf.getsockname()[1]}", expect=1).stderr
    assert "no Ray cluster answers" in errors


def test_a_web_servers_port_is_refused(svmem):
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        errors = svmem("batch", INPUTS, "-o", "out", "--ray", f"127.0.0.1:{server.server_port}", expect=1).stderr
    assert "something else does" in errors


def test_work_goes_on_when_a_whole_node_is_lost(workers, running, tmp_path):
    """It comes last, as the node does not come back."""
    (tmp_path / "met").mkdir()
    assert len(set(workers.map(jobs.meet, [tmp_path / "met"] * 2))) == 2
    threading.Timer(0.3, cluster.kill, [running["second"]]).start()
    assert workers.map(time.sleep, [1, 1, 0]) == [None] * 3
