"""DINOv2 on a CPU."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from svmem.frame import THUMBNAIL_SIDE, Pixels
from svmem.models.encoder.base import OBSERVATION_VERSION, PIXEL_MEAN, PIXEL_STD, Encoder, as_input, input_side
from svmem.models.graphs.dinov2 import Projection, build_dinov2, in_floats, in_int8
from svmem.models.graphs.runtime import Lanes, compile_graph, compile_once, describe
from svmem.models.hub import model_version
from svmem.models.weights import StoredWeights

_FRAMES_AT_ONCE = 4
_RANGES = Path(__file__).with_name("activation_ranges.safetensors")


class OpenVinoEncoder(Encoder):
    """Runs each frame by itself, so its features never depend on its batch."""

    @staticmethod
    def supports(config: dict[str, Any]) -> bool:
        return (
            config.get("model_type") == "dinov2"
            and (config.get("dtype") or config.get("torch_dtype")) == "float32"
            and config["hidden_act"] == "gelu"
            and config["qkv_bias"]
            and not config["use_swiglu_ffn"]
            and THUMBNAIL_SIDE % config["patch_size"] == 0
        )

    def __init__(self, name: str, config: dict[str, Any], int8: bool, bulk: bool = False) -> None:
        # Two cores finish a lone frame sooner, but wait for each other when a decoder is busy too.
        lanes = Lanes(_FRAMES_AT_ONCE, cores_each=1 if bulk else 2)
        if int8:
            self._model = compile_once(
                [model_version(name), OBSERVATION_VERSION],
                lambda: build_graph(name, config, partial(in_int8, load_file(_RANGES))),
                lanes,
            )
        else:
            self._model = compile_graph(build_graph(name, config, in_floats), lanes)
        self._idle_requests: list[Any] = []  # several streams may encode at once
        self.name = name
        self.runtime = describe(self._model) + (" int8" if int8 else "")

    def tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        tokens = []
        for start in range(0, len(thumbnails), _FRAMES_AT_ONCE):
            running = [self._start(pixels) for pixels in thumbnails[start : start + _FRAMES_AT_ONCE]]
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
        request.start_async(as_input(pixels, self.name)[None])
        return request


def build_graph(name: str, config: dict[str, Any], project: Projection) -> Any:
    return build_dinov2(config, StoredWeights(name, "dinov2."), input_side(name), PIXEL_MEAN, PIXEL_STD, project)
