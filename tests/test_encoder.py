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
from svmem.encoder import DEFAULT_ENCODER, load_encoder, thumbnail
from svmem.encoder.base import PIXEL_MEAN, PIXEL_STD, sharpness
from svmem.frame import StillPicture

PHOTOS = np.stack([thumbnail(StillPicture(photo())) for photo in (data.astronaut, data.coffee, data.chelsea)])
TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def assert_matches_transformers(name):
    pixels = torch.from_numpy((PHOTOS - PIXEL_MEAN) / PIXEL_STD).permute(0, 3, 1, 2)
    expected = transformers.AutoModel.from_pretrained(name)(pixels).pooler_output.detach()
    features = np.stack([frame.feature for frame in load_encoder(name).observe([0, 1, 2], PHOTOS)])
    assert (features * torch.nn.functional.normalize(expected).numpy()).sum(axis=1).min() > 0.995


def test_the_tuned_path_matches_transformers():
    assert_matches_transformers(DEFAULT_ENCODER)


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
    encoder = load_encoder()
    assert np.array_equal(encoder.tokens(np.tile(PHOTOS, (4, 1, 1, 1)))[10], encoder.tokens(PHOTOS[1:2])[0])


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
        pytest.skip("this machine's tuned path is PyTorch")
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
