"""Keeping a long run's memory flat under glibc."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def return_freed_pictures(live: bool = True) -> None:
    """By default each thread gets a heap of its own, and keeps the picture-sized blocks that it has freed.

    Files come so fast that asking the kernel for each thumbnail's memory would slow them.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 128 << 10 if live else 1 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 10 if live else 16 << 20)
        libc.mallopt(_M_ARENA_MAX, 1)
