"""Networks as OpenVINO graphs, the tuned path on a CPU. They are built straight from their weights."""

import importlib.util


def suit(device: str) -> bool:
    """OpenVINO is installed on x86 only."""
    return device == "cpu" and importlib.util.find_spec("openvino") is not None
