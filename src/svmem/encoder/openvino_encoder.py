"""DINOv2 on a CPU."""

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
        self._model = model
        self._idle_requests: list[Any] = []  # several streams may encode at once
        self.name = name
        self.runtime = describe(model)

    def tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        tokens = []
        for start in range(0, len(thumbnails), self.batch_size):
            running = [self._start(pixels) for pixels in thumbnails[start : start + self.batch_size]]
            for request in running:
                request.wait()
                tokens.append(request.get_output_tensor().data[0].copy())
            self._idle_requests += running
        return np.stack(tokens)

    def _start(self, pixels: Pixels) -> Any:
        try:
            request = self._idle_requests.pop()
        except IndexError:
            request = self._model.create_infer_request()
        request.start_async(pixels[None])
        return request
