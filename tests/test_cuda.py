"""Everything that takes a device, on a GPU against the CPU."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from support.cards import card
from support.tiny_models import tiny_internvl, tiny_qwen3_vl, tiny_siglip

from svmem import Frame, Memory, Source
from svmem.asking.prompt import as_sent, build_prompt, frame_captions, interleave
from svmem.common.cache import Cache
from svmem.frame import StillPicture, thumbnail
from svmem.lab.data.dataset import Dataset
from svmem.lab.training import grpo, stage
from svmem.lab.training.recipe import Recipe
from svmem.lab.training.run import train
from svmem.models.encoder import load_encoder
from svmem.models.encoder.patches import unit
from svmem.models.vlm.scoring import Query, Scorer
from svmem.models.vlm.torch_model import TorchModel
from svmem.sources import Sampling

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"),
    pytest.mark.filterwarnings("error:.*without CUDA graphs"),
]
FRAMES = [Frame(second, StillPicture(card(second))) for second in (3, 9, 75)]


@pytest.fixture(scope="module")
def thumbnails(gates):
    return np.stack([thumbnail(picture) for _, picture in Source(gates.with_name("a.mp4")).samples(Sampling())])


def features(device, thumbnails):
    return unit(load_encoder(device=device).tokens(thumbnails)[:, 0])


def test_features_match_the_cpus_in_any_batch_and_thread(thumbnails):
    batches = np.split(thumbnails, [1, 4, 9, 28]) * 4
    with ThreadPoolExecutor(4) as threads:
        on_gpu = np.concatenate(list(threads.map(partial(features, "cuda"), batches)))
    assert (on_gpu * np.tile(features("cpu", thumbnails), (4, 1))).sum(axis=1).min() > 0.98


@pytest.mark.parametrize("devices", [("auto", "cpu"), ("cpu", "cuda:0")])
def test_a_memory_goes_on_with_another_device(svmem, gates, tmp_path, devices):
    watch = ("watch", gates.with_name("a.mp4"), "-k", 4, "-o", "memory", "--device")
    svmem(*watch, devices[0], "--until", 40)
    svmem(*watch, devices[1], "--resume")
    memory = Memory.load(tmp_path / "memory")
    assert memory.seen == 70 and any(30 <= frame.time <= 32 for frame in memory.frames)


@pytest.mark.parametrize("build", [tiny_qwen3_vl, tiny_internvl])
def test_replies_and_scores_match_the_cpus(tmp_path, build):
    def scores(model):
        tokens = [model.visual_tokens(as_sent(frame)) for frame in FRAMES]
        message = partial(interleave, frame_captions([frame.time for frame in FRAMES]), tokens)
        return Scorer(model).log_probabilities(message, [Query("Which?", ("A", "B"))])[0]

    on_cpu, on_gpu = (TorchModel(build(tmp_path), device, torch.float32) for device in ("cpu", "cuda"))
    for question in ("What?", "And why?"):
        parts = build_prompt(FRAMES, question)
        assert on_gpu.reply(parts, 8) == on_gpu.plain_reply(parts, 8) == on_cpu.reply(parts, 8)
    assert scores(on_gpu) == pytest.approx(scores(on_cpu), abs=0.02)
    assert scores(TorchModel(str(tmp_path), "cuda")) == pytest.approx(scores(on_cpu), abs=0.5)


def test_evaluation_scores_and_answers(svmem, gates, tmp_path):
    models = "--model", tiny_internvl(tmp_path / "vlm"), "--scorer", tiny_siglip(tmp_path / "scorer")
    options = "--selectors", "agent,aks", "-k", 4, "--device", "cuda", "--json"
    agent, aks = json.loads(svmem("eval", gates, "--videos", gates.parent, *models, *options).stdout)["results"]
    assert agent["recall"] == 1 and None not in (agent["accuracy"], aks["accuracy"], aks["recall"])


def test_a_killed_training_goes_on_and_its_agent_runs_on_a_cpu(gates, tmp_path, monkeypatch):
    cold_start = {"capacities": [4], "rounds": 2, "streams_per_round": 1, "steps_per_round": 3, "mixing_weights": []}
    phase = {"model": tiny_internvl(tmp_path / "vlm"), "groups": 3, "group_size": 4, "capacity": 4}
    agent = {"preset": "paper", "encoder": "facebook/dinov2-small", "width": 32, "heads": 2, "feed_forward": 64}
    recipe = Recipe(agent=agent, data={"validation_streams": 1}, cold_start=cold_start, grpo=[phase])
    run = partial(train, Dataset(gates, gates.parent, Cache()).questions, recipe, tmp_path / "out", device="cuda")
    real, groups = grpo.train_group, []

    def dying(*arguments):
        groups.append(1)
        return 1 / 0 if len(groups) == 2 else real(*arguments)

    monkeypatch.setattr(stage, "_SECONDS_BETWEEN_SAVES", 1e-9)
    monkeypatch.setattr(grpo, "train_group", dying)
    with pytest.raises(ZeroDivisionError):
        run()
    run()
    assert len(groups) == 4
    assert len({(tmp_path / folder / "agent.safetensors").read_bytes() for folder in ("out", "out/cold-start")}) == 2
    memory = Memory(4, str(tmp_path / "out"), archive=0, device="cpu").watch(gates.with_name("a.mp4"))
    assert len(memory.frames) == 4
