import json

import pytest
from support.cards import INPUTS
from support.web import status, web_server

from svmem.models.catalog import PINNED
from svmem.models.encoder import DEFAULT_ENCODER
from svmem.models.vlm import DEFAULT_MODEL

PLAIN = INPUTS / "plain_2997.mp4"


def stand_in_hub(routes):
    """Its one route answers every path."""

    class Everything(dict):
        def get(self, *_):
            return routes

    return web_server(Everything())


def on(server, tmp_path):
    return {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_ETAG_TIMEOUT": "5"}


@pytest.mark.parametrize(
    "command",
    [["watch", PLAIN, "--encoder"], pytest.param(["ask", PLAIN, "Why?", "--model"], marks=pytest.mark.torch)],
    ids=["encoder", "model"],
)
def test_a_gated_model_is_called_that(svmem, tmp_path, command):
    with stand_in_hub(status(401, X_Error_Code="GatedRepo")) as server:
        message = svmem(*command, "someone/closed", env=on(server, tmp_path), expect=1).stderr
    assert "gated" in message and "HF_TOKEN" in message and "connection" not in message


@pytest.mark.parametrize(
    ("command", "name"),
    [(["watch", PLAIN], DEFAULT_ENCODER), (["ask", PLAIN, "Why?"], DEFAULT_MODEL)],
)
def test_a_default_model_is_taken_at_its_revision_whatever_is_newest(svmem, tmp_path, command, name):
    newest = tmp_path / "hub/hub" / f"models--{name.replace('/', '--')}"
    for path, text in (("refs/main", "f" * 40), (f"snapshots/{'f' * 40}/config.json", '{"model_type": "bert"}')):
        (newest / path).parent.mkdir(parents=True)
        (newest / path).write_text(text)
    with stand_in_hub(status(404, X_Error_Code="RevisionNotFound")) as server:
        said = svmem(*command, env=on(server, tmp_path), expect=1).stderr
    assert said.startswith(f"Downloading {name} ({PINNED[name].megabytes:,} MB, for") and "whisper-base (" in said
    assert f"/{name}/resolve/{PINNED[name].revision}/config.json" in [path for path, _ in server.requests]


@pytest.mark.torch
def test_a_model_that_needs_torchvision_says_so(tmp_path):
    from support.tiny_models import tiny_internvl
    from transformers.utils import is_torchvision_available

    from svmem import ModelError, load_model

    if is_torchvision_available():
        pytest.skip("torchvision is installed")
    settings = {"image_processor_type": "Lfm2VlImageProcessor", "processor_class": "InternVLProcessor"}
    tiny_internvl(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    with pytest.raises(ModelError, match=r"': it needs torchvision"):
        load_model(str(tmp_path))
