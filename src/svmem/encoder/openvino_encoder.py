"""DINOv2 on a CPU."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from svmem.encoder.base import INPUT_SIDE, PIXEL_MEAN, PIXEL_STD, Encoder
from svmem.frame import Pixels
from svmem.graphs.dinov2 import build_dinov2
from svmem.graphs.runtime import compile_graph, describe
from svmem.hub import model_file


class OpenVinoEncoder(Encoder):
    """Spreads a batch over the cores, a frame to each, so a frame's features never depend on its batch."""

    @staticmethod
    def supports(config: dict[str, Any]) -> bool:
        return (
            config.get("model_type") == "dinov2"
            and (config.get("dtype") or config.get("torch_dtype")) == "float32"
            and config["hidden_act"] == "gelu"
            and config["qkv_bias"]
            and not config["use_swiglu_ffn"]
            and INPUT_SIDE % config["patch_size"] == 0
        )

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        weights = load_file(model_file(name, "model.safetensors"))
        weights = {key.removeprefix("dinov2."): value for key, value in weights.items()}
        model = compile_graph(build_dinov2(config, weights, INPUT_SIDE, PIXEL_MEAN, PIXEL_STD), self.batch_size)
        self._requests = [model.create_infer_request() for _ in range(self.batch_size)]
        self._lock = threading.Lock()
        self.name = name
        self.runtime = describe(model)

    def tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        tokens = []
        with self._lock:
            for start in range(0, len(thumbnails), len(self._requests)):
                running = list(zip(self._requests, thumbnails[start:], strict=False))
                for request, pixels in running:
                    request.wait()  # an interrupt may have left it running
                    request.start_async(pixels[None])
                for request, _ in running:
                    request.wait()
                    tokens.append(request.get_output_tensor().data[0].copy())
        return np.stack(tokens)
