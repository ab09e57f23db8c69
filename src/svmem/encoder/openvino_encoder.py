"""DINOv2 on a CPU."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from svmem.encoder.base import INPUT_SIDE, Encoder
from svmem.encoder.dinov2_graph import build_dinov2
from svmem.encoder.openvino_runtime import openvino
from svmem.frame import Pixels
from svmem.hub import model_file


class OpenVinoEncoder(Encoder):
    """Spreads a batch over the cores, a frame to each, so a frame's features never depend on its batch.

    OpenVINO picks bfloat16 on processors that have it, and float32 on the rest.
    """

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
        graph = build_dinov2(config, {key.removeprefix("dinov2."): value for key, value in weights.items()})
        core = openvino.Core()
        _, cores = core.get_property("CPU", "RANGE_FOR_STREAMS")
        settings = {"NUM_STREAMS": min(cores, self.batch_size), "ENABLE_CPU_PINNING": False}
        model = core.compile_model(graph, "CPU", settings)
        self._requests = [model.create_infer_request() for _ in range(self.batch_size)]
        self._lock = threading.Lock()
        self.name = name
        precision = model.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.runtime = f"openvino {openvino.__version__.partition('-')[0]} cpu {precision}"

    def class_tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        tokens = []
        with self._lock:
            for start in range(0, len(thumbnails), len(self._requests)):
                running = list(zip(self._requests, thumbnails[start:], strict=False))
                for request, pixels in running:
                    request.wait()  # an interrupt may have left it running
                    request.start_async(pixels[None])
                for request, _ in running:
                    request.wait()
                    tokens.append(request.get_output_tensor().data.ravel().copy())
        return np.stack(tokens)
