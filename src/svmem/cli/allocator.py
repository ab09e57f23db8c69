"""Keeping a long run's memory flat under glibc."""

import ctypes
import platform

_M_MMAP_THRESHOLD = -3


def return_freed_pictures() -> None:
    """By default each thread keeps the picture-sized blocks that it has freed, which adds a tenth to the peak."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 256 << 10)
