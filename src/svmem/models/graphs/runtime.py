"""OpenVINO, imported without its usage telemetry.

`import openvino` also imports its model converter, which reports to Intel unless the user has
opted out in a file. svmem needs no converter, so that one import is made to fail, which OpenVINO
allows for. The user's settings stay untouched, and `openvino.tools.ovc` can still be imported.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from svmem.common.cache import Cache
from svmem.models import graphs

_CONVERTER = "openvino.tools.ovc"

sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
try:
    import openvino
    from openvino import opset13 as ops
finally:
    if sys.modules[_CONVERTER] is None:
        del sys.modules[_CONVERTER]

__all__ = ["openvino", "ops"]

IN_FLOAT32 = {"INFERENCE_PRECISION_HINT": "f32"}
_RUNTIME = f"openvino {openvino.__version__.partition('-')[0]} cpu"
FLOAT32_RUNTIME = f"{_RUNTIME} f32"
INTEGER_RUNTIME = f"{FLOAT32_RUNTIME} int8"

_core = openvino.Core()
# An imported graph reads its weights from these, but does not keep them alive.
_mapped: list[object] = []
# oneDNN's cap on the instruction set, which OpenVINO obeys in all but its choices of precision.
_ISA_CAP = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
_LACKS_BFLOAT16 = _ISA_CAP.startswith(("SSE", "AVX2")) or _ISA_CAP in ("AVX", "AVX512_CORE", "AVX512_CORE_VNNI")
if _LACKS_BFLOAT16 or not graphs.suit_integers():  # on Arm it would take float16, which these networks overflow
    _core.set_property("CPU", IN_FLOAT32)
if _LACKS_BFLOAT16 and "VNNI" not in _ISA_CAP:  # or packed weights ask for a kernel that the cap forbids
    _core.set_property("CPU", {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"})


class Lanes(NamedTuple):
    """How many inputs may run at once, and the fewest cores that each gets."""

    most: int
    cores_each: int


ONE_LANE = Lanes(1, 1)


def compile_graph(graph: Any, lanes: Lanes = ONE_LANE, options: dict[str, Any] | None = None) -> Any:
    """Floats are bfloat16 on processors that have it, and float32 on the rest."""
    return _core.compile_model(graph, "CPU", _sharing_of_cores(lanes) | (options or {}))


def compile_once(
    key: object, build: Callable[[], Any], lanes: Lanes = ONE_LANE, options: dict[str, Any] | None = None
) -> Any:
    """Keep the compiled graph in the cache, from which later processes load it in a fraction of the time."""
    processor = [str(_core.get_property("CPU", name)) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    key = [key, openvino.__version__, processor, _ISA_CAP]
    with suppress(OSError, RuntimeError, ValueError):
        stored = np.memmap(Cache().path("graphs", key), np.uint8, "c")
        tensor = openvino.Tensor(stored, shared_memory=True)
        compiled = _core.import_model(tensor, "CPU", _sharing_of_cores(lanes) | (options or {}))
        _mapped.append(stored)
        return compiled
    compiled = compile_graph(build(), lanes, options)
    with suppress(OSError, RuntimeError):  # a service may have nowhere to write, or no home
        Cache().put("graphs", key, compiled.export_model().getvalue())
    return compiled


def new_variable(name: str, shape: list[int]) -> Any:
    """Floats that a graph keeps from one run to the next."""
    info = openvino.op.util.VariableInfo()
    info.variable_id, info.data_shape, info.data_type = name, openvino.PartialShape(shape), openvino.Type.f32
    return openvino.op.util.Variable(info)


def describe(compiled: Any) -> str:
    return _runtime(compiled.get_property("INFERENCE_PRECISION_HINT"))


def native_runtime() -> str:
    """What `describe` would say of a graph compiled here."""
    return _runtime(_core.get_property("CPU", "INFERENCE_PRECISION_HINT"))


def _runtime(precision: Any) -> str:
    return f"{_RUNTIME} {precision.get_type_name()}"


def allowed_cores() -> int:
    """Ray tells a worker its share by OMP_NUM_THREADS."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(_all_cores(), int(allowed)) if allowed.isdecimal() and int(allowed) else _all_cores()


def _all_cores() -> int:
    return _core.get_property("CPU", "RANGE_FOR_STREAMS")[1]


def _sharing_of_cores(lanes: Lanes) -> dict[str, Any]:
    cores = allowed_cores()
    sharing = {"ENABLE_CPU_PINNING": False, "NUM_STREAMS": min(max(1, cores // lanes.cores_each), lanes.most)}
    return sharing | ({"INFERENCE_NUM_THREADS": cores} if cores < _all_cores() else {})
