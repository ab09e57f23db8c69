"""Networks as OpenVINO graphs, the tuned path on a CPU. They are built straight from their weights."""

import platform


def suit_integers() -> bool:
    """The integer graphs are tuned for x86. Elsewhere the same networks run in floats."""
    return platform.machine() in ("x86_64", "AMD64")
