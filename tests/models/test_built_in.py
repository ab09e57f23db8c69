"""The models that need no PyTorch. test_local.py holds them against transformers."""

import json
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.asking import put
from support.cards import INPUTS, card, write_video
from support.matching import Parrot, scene, stand_in
from support.models import SMALL_MODEL

from svmem import Frame, InputError, Memory, ModelError, load_model
from svmem.asking.prompt import build_prompt
from svmem.common.cache import Cache
from svmem.frame import StillPicture
from svmem.lab.sample_video import gate_sign
from svmem.models.graphs.arithmetic import InIntegers
from svmem.models.graphs.layers import standardise
from svmem.models.graphs.runtime import IN_FLOAT32, compile_graph, openvino, ops
from svmem.models.hub import model_file
from svmem.models.vlm.context import Context
from svmem.models.weights import StoredWeights

SIGNS = [Frame(time, StillPicture(gate_sign(gate, (320, 180)))) for time, gate in enumerate(["17", "62", "83"])]


@pytest.mark.plain
def test_the_newest_frame_goes_too():
    memory = Memory(1, "coverage", archive=0)
    for second, image in enumerate([Image.new("RGB", (320, 180))] * 4 + [gate_sign("83", (320, 180))]):
        memory.add(image, second)
    answer = memory.ask("What is the gate number?", model=SMALL_MODEL, max_tokens=12)
    assert [frame.time for frame in answer.frames] == [memory.frames[0].time, 4]
    assert "83" in answer.text and not answer.cut
    assert memory.ask("Describe the last frame in detail.", model=SMALL_MODEL, max_tokens=3).cut


@pytest.mark.plain
def test_only_what_differs_from_the_last_prompt_is_read(monkeypatch):
    model, lengths, add = load_model(SMALL_MODEL), [], Context.add
    monkeypatch.setattr(Context, "add", lambda *given: lengths.append(len(given[1])) or add(*given))

    def asked(*frames):
        lengths.clear()
        return model.reply(build_prompt(frames, "What is the gate number in the last frame?"), 12).text, lengths[0]

    model.read_ahead(build_prompt(SIGNS[:1], "Anything"), threading.Event())
    model.log_odds_of_yes(build_prompt(SIGNS[2:], "Is it a sign?"))
    for newest, gate in ((SIGNS[1], "62"), (SIGNS[2], "83")):
        text, read = asked(SIGNS[0], newest)
        assert gate in text and 64 < read < 128
    assert asked(SIGNS[0], SIGNS[2]) == (text, 1)


@pytest.mark.plain
def test_too_many_frames_are_refused_not_cut():
    frames = [Frame(second, StillPicture(card(0, (32, 18)))) for second in range(130)]
    with pytest.raises(ModelError, match="--max-images"):
        put(load_model(SMALL_MODEL), frames, "What?")


@pytest.mark.parametrize("question", ["", "  ", "x" * 8001, "caf\udce9"])
def test_bad_questions(question):
    with pytest.raises(InputError, match="question"):
        Memory().ask(question)


def test_a_slow_model_gets_few_frames_of_a_search_but_the_whole_overview(monkeypatch):
    stand_in(monkeypatch)
    memory, slow = Memory(12, "fifo"), Parrot()
    slow.frames_at_ease = 4
    for number in range(12):
        memory.add(scene("red", number), 100 * number)

    def shown(question, model, **options):
        return len(memory.ask(question, model=model, **options).frames)

    assert shown("Where was the red box?", slow) == 4 < shown("Where was the red box?", Parrot())
    assert shown("Where was the red box?", slow, max_frames=7) == 7
    assert memory.ask("Is the box red?", model=slow).frames[-1].time == 1100
    assert shown("Summarise the video.", slow) == 12


@pytest.mark.parametrize("option", [("--model", "someone/large"), ("--device", "cuda")])
def test_what_needs_pytorch_gets_one_line_with_the_command(svmem, tmp_path, option):
    for name in ("torch", "transformers"):
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError(name='{name}')")
    result = svmem("ask", INPUTS / "plain_2997.mp4", "Why?", *option, env={"PYTHONPATH": str(tmp_path)}, expect=1)
    (line,) = result.stderr.splitlines()
    assert option[1] in line and line.endswith("pip install '.[torch]'")


@pytest.mark.plain
def test_after_fetch_the_models_are_compiled_and_need_no_connection(svmem, tmp_path):
    svmem("fetch")
    fetched = time.time()
    write_video(tmp_path / "signs.mp4", [frame.image for frame in SIGNS], fps=1)
    (tmp_path / "signs.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nThe flight is late.\n")
    offline = {"HF_HUB_OFFLINE": "1"}
    svmem("watch", "signs.mp4", "-o", "out", archive=True, env=offline)
    hits = json.loads(svmem("search", "out", "gate 62", "--json", env=offline).stdout)["hits"]
    assert {hit["text"] for hit in hits[:2]} == {"The flight is late.", "GATE 62"}
    large = [path for path in Cache().folder.glob("graphs/*/*") if path.stat().st_size > 80e6]
    assert sum(path.stat().st_mtime < fetched for path in large) >= 5


@pytest.mark.torch
def test_what_the_built_in_model_downloads_is_whole_for_transformers(tmp_path):
    weights = model_file(SMALL_MODEL, "model.safetensors")
    (linked := tmp_path.joinpath(*weights.parts[-4:])).parent.mkdir(parents=True)
    linked.symlink_to(weights)
    script = f"""
from huggingface_hub import constants
from svmem.models.vlm import load_local
load_local({SMALL_MODEL!r}, "cpu")
constants.HF_HUB_OFFLINE = True
from svmem.models.vlm.torch_model import TorchModel
model = TorchModel({SMALL_MODEL!r}, "cpu")
assert model.chat.tokenize("<end_of_utterance>") == [model.network.generation_config.eos_token_id]
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"HF_HUB_CACHE": str(tmp_path)}, check=True)


@pytest.mark.parametrize("cap", ["AVX2", "AVX2_VNNI"])
def test_packed_weights_run_with_the_instruction_set_capped(cap):
    script = """
import numpy as np
from svmem.models.graphs.arithmetic import Packed
from svmem.models.graphs.runtime import compile_graph, openvino, ops
tokens, ones = ops.parameter([1, 64, 768], np.float32), np.ones((768, 768), np.float32)
graph = openvino.Model([Packed().plain(tokens, ones, ones[0])], [tokens])
assert np.allclose(compile_graph(graph)(ones[None, :64])[0], 769, rtol=0.01)
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"ONEDNN_MAX_CPU_ISA": cap}, check=True)


@given(st.integers(0, 1000), st.sampled_from([1, 30]))
def test_integers_bear_a_channel_that_dwarfs_the_rest(seed, length):
    random, arithmetic = np.random.default_rng(seed), InIntegers()
    values = random.normal(size=(1, length, 256)).astype(np.float32)
    values[..., random.integers(256)] = 60
    first, second = random.normal(size=(2, 256, 256)).astype(np.float32)
    bias = random.normal(size=256).astype(np.float32)

    tokens = ops.parameter([1, -1, 256], np.float32)
    entering = arithmetic.entering(standardise(arithmetic.stream(tokens), 1e-6), first, bias)
    leaving = arithmetic.stream(arithmetic.leaving(tokens, second, bias))
    outputs = compile_graph(openvino.Model([entering, leaving], [tokens]), options=IN_FLOAT32)(values).to_tuple()
    standard = (values - values.mean(-1, keepdims=True)) / values.std(-1, keepdims=True)
    for ours, expected in zip(outputs, (standard @ first.T + bias, values @ second.T + bias), strict=True):
        assert np.linalg.norm(ours - expected) < 0.03 * np.linalg.norm(expected)


def test_weights_are_read_as_the_library_wrote_them(tmp_path):
    table = np.arange(12, dtype=np.float32).reshape(4, 3)
    tensors = {"model.table": table, "half": table.astype(np.float16)}
    safetensors.numpy.save_file(tensors, tmp_path / "model.safetensors", {"format": "pt"})
    weights = StoredWeights(str(tmp_path), "model.")
    assert {name: value.tolist() for name, value in weights.items()} == dict.fromkeys(["table", "half"], table.tolist())
    assert weights.rows("table", [3, 0]).tolist() == table[[3, 0]].tolist()
