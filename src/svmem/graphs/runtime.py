"""OpenVINO, imported without its usage telemetry.

`import openvino` also imports its model converter, which reports to Intel unless the user has
opted out in a file. svmem needs no converter, so that one import is made to fail, which OpenVINO
allows for. The user's settings stay untouched, and `openvino.tools.ovc` can still be imported.
"""

import sys
from typing import Any

_CONVERTER = "openvino.tools.ovc"

sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
try:
    import openvino
    from openvino import opset13 as ops
finally:
    if sys.modules[_CONVERTER] is None:
        del sys.modules[_CONVERTER]

__all__ = ["compile_graph", "describe", "openvino", "ops"]


def compile_graph(graph: Any, most_streams: int = 1) -> Any:
    """In bfloat16 on processors that have it, and float32 on the rest. Streams share out the cores."""
    core = openvino.Core()
    _, cores = core.get_property("CPU", "RANGE_FOR_STREAMS")
    return core.compile_model(graph, "CPU", {"NUM_STREAMS": min(cores, most_streams), "ENABLE_CPU_PINNING": False})


def describe(compiled: Any) -> str:
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    return f"openvino {openvino.__version__.partition('-')[0]} cpu {precision}"
