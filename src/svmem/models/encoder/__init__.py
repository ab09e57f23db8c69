"""Frames to features, by one tuned path for each kind of hardware."""

import json
import threading
from functools import lru_cache

from svmem.errors import ModelError, needs_extra
from svmem.models import graphs
from svmem.models.encoder.base import DEFAULT_ENCODER, Encoder
from svmem.models.hardware import resolve_device
from svmem.models.hub import loading, model_file

__all__ = ["DEFAULT_ENCODER", "Encoder", "load_encoder"]

_loading = threading.Lock()


def load_encoder(name: str = DEFAULT_ENCODER, device: str = "auto", bulk: bool = False) -> Encoder:
    """A DINOv2 or DINOv3 model by Hub name or folder. Memories in one process share it.

    `bulk` gives the same features from a copy that loads and answers later, but does more in an hour.
    """
    device = resolve_device(device)
    with _loading:
        return _load(name, device, bulk and name == DEFAULT_ENCODER and device == "cpu")


@lru_cache(maxsize=4)
def _load(name: str, device: str, bulk: bool) -> Encoder:
    with loading("encoder", name):
        config = json.loads(model_file(name, "config.json").read_bytes())
        kind = config.get("model_type") or config.get("architecture", "unknown")
        if "dinov2" not in kind and "dinov3" not in kind:
            raise ModelError(f"the encoder must be a DINOv2 or DINOv3 model, but {name!r} is {kind}")

        if device == "cpu":
            from svmem.models.encoder.openvino_encoder import OpenVinoEncoder

            if OpenVinoEncoder.supports(config):
                return OpenVinoEncoder(name, config, int8=name == DEFAULT_ENCODER and graphs.suit_integers(), bulk=bulk)

        with needs_extra("torch", f"the encoder {name}"):
            from svmem.models.encoder.torch_encoder import TorchEncoder

        return TorchEncoder(name, kind, device)
