"""Networks as OpenVINO graphs, the tuned path on a CPU. They are built straight from their weights."""

import platform


def suit(device: str) -> bool:
    """For the encoder and the VideoLLM, which have another path. Their graphs are tuned for x86."""
    return device == "cpu" and platform.machine() in ("x86_64", "AMD64")
