import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from skimage import data
from support.cards import INPUTS

from svmem import InputError, Memory, ModelError
from svmem.frame import StillPicture, thumbnail
from svmem.models.encoder import DEFAULT_ENCODER, cuda_graphs, load_encoder
from svmem.models.encoder.base import PIXEL_MEAN, PIXEL_STD, as_input, sharpness
from svmem.models.encoder.patches import unit

PHOTOS = np.stack([thumbnail(StillPicture(photo())) for photo in (data.astronaut, data.coffee, data.chelsea)])
TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def assert_matches_transformers(name, least_cosine=0.995):
    pixels = torch.from_numpy((np.stack([as_input(photo, name) for photo in PHOTOS]) - PIXEL_MEAN) / PIXEL_STD).permute(
        0, 3, 1, 2
    )
    expected = transformers.AutoModel.from_pretrained(name)(pixels).pooler_output.detach()
    features = np.stack([frame.feature for frame in load_encoder(name).observe([0, 1, 2], PHOTOS)])
    assert (features * torch.nn.functional.normalize(expected).numpy()).sum(axis=1).min() > least_cosine


def test_the_tuned_path_matches_transformers():
    assert_matches_transformers(DEFAULT_ENCODER, least_cosine=0.99)


@pytest.mark.parametrize(
    "config",
    [
        transformers.DINOv3ViTConfig(**TINY, intermediate_size=64, num_register_tokens=4),
        transformers.Dinov2WithRegistersConfig(**TINY),
        transformers.Dinov2Config(**TINY, use_swiglu_ffn=True),
        transformers.Dinov2Config(**TINY),
    ],
    ids=["dinov3", "registers", "swiglu", "dinov2"],
)
def test_other_architectures_from_a_folder(tmp_path, config):
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    assert_matches_transformers(str(tmp_path))


def test_features_do_not_depend_on_the_batch():
    batched = load_encoder(bulk=True).tokens(np.tile(PHOTOS, (4, 1, 1, 1)))
    assert np.array_equal(batched[10], load_encoder().tokens(PHOTOS[1:2])[0])


def test_sharpness_of_a_chequerboard():
    board = (np.indices((224, 224)).sum(axis=0) % 2 * 10).astype(np.uint8)
    assert sharpness(np.dstack([board] * 3)) == pytest.approx(40)


def test_wrong_encoders_and_devices_are_named(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path / "bert")
    with pytest.raises(ModelError, match="DINOv2 or DINOv3"):
        load_encoder(str(tmp_path / "bert"))
    with pytest.raises(ModelError, match="cannot load the encoder"):
        load_encoder(str(tmp_path))
    with pytest.raises(InputError, match="cuda:63 is not available"):
        Memory(device="cuda:63").add(PHOTOS[0], 0)


def test_watching_loads_no_torch_and_no_telemetry(tmp_path):
    if not load_encoder().runtime.startswith("openvino"):
        pytest.skip("this machine has a GPU")
    script = f"""
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit("network use"))
import svmem.cli
svmem.Memory().watch({str(INPUTS / "plain_2997.mp4")!r}, until=2)
print([name for name in sys.modules if name == "torch" or name.startswith(("openvino_tele", "openvino.tools.ovc"))])
"""
    from huggingface_hub.constants import HF_HOME

    # OpenVINO stays quiet when CI is set, which would make this test pass for nothing.
    env = {key: value for key, value in os.environ.items() if key != "CI"} | {"HOME": str(tmp_path), "HF_HOME": HF_HOME}
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=env, check=True)
    assert result.stdout.strip() == "[]"
    assert list(tmp_path.iterdir()) == []


def test_int8_holds_without_vnni_and_bfloat16(tmp_path):
    np.save(tmp_path / "photos.npy", PHOTOS)
    script = (
        "import numpy as np, svmem.models.encoder as e\nnp.save('out', e.load_encoder().tokens(np.load('photos.npy')))"
    )
    env = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)
    capped, native = unit(np.load(tmp_path / "out.npy")[:, 0]), unit(load_encoder().tokens(PHOTOS)[:, 0])
    assert (capped * native).sum(axis=1).min() > 0.98


def test_a_graph_is_built_once_and_needs_no_sound_cache(tmp_path, monkeypatch):
    from svmem.models.graphs.runtime import compile_once, openvino, ops

    built = []

    def build():
        built.append(number := ops.parameter([1], np.float32))
        return openvino.Model([ops.negative(number)], [number])

    def builds_so_far():
        assert compile_once("key", build)(np.float32([2]))[0] == -2
        return len(built)

    monkeypatch.setenv("SVMEM_CACHE", str(tmp_path))
    assert [builds_so_far(), builds_so_far()] == [1, 1]
    (stored,) = tmp_path.glob("graphs/*/*")
    stored.write_bytes(stored.read_bytes()[:100])
    assert [builds_so_far(), builds_so_far()] == [2, 2]
    monkeypatch.setenv("SVMEM_CACHE", str(stored))  # a file, so nothing can be written under it
    assert builds_so_far() == 3


@pytest.mark.parametrize("rows", [1, 3, 4, 9])
def test_batches_are_padded_to_a_recorded_shape(monkeypatch, rows):
    def record(forward, inputs):
        outputs = forward(inputs)
        return lambda: outputs.copy_(forward(inputs)), outputs

    monkeypatch.setattr(cuda_graphs, "record", record)
    batch = torch.arange(2.0 * rows).reshape(rows, 2)
    assert torch.equal(cuda_graphs.Replayer(torch.neg, torch.zeros(2), 4)(batch), -batch)
