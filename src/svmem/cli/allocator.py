"""Keeping a long run's memory flat under glibc."""

import ctypes
import platform

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def return_freed_pictures() -> None:
    """By default each thread gets a heap of its own, and keeps the picture-sized blocks that it has freed."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 128 << 10)
        libc.mallopt(_M_ARENA_MAX, 1)
