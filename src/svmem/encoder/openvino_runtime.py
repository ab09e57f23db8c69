"""OpenVINO, imported without its usage telemetry.

`import openvino` also imports its model converter, which reports to Intel unless the user has
opted out in a file. svmem needs no converter, so that one import is made to fail, which OpenVINO
allows for. The user's settings stay untouched, and `openvino.tools.ovc` can still be imported.
"""

import sys

_CONVERTER = "openvino.tools.ovc"

sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
try:
    import openvino
    from openvino import opset13 as ops
finally:
    if sys.modules[_CONVERTER] is None:
        del sys.modules[_CONVERTER]

__all__ = ["openvino", "ops"]
