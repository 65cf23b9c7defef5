"""Telling glibc when to give freed memory back to the system. Other C libraries need no telling."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_freed_memory() -> None:
    """Each large tensor is otherwise returned, and getting it back takes a quarter of a CPU training step."""
    if _GLIBC:
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            _GLIBC.mallopt(option, 1 << 30)


def release_freed_memory() -> None:
    """What a closed source or model leaves between other allocations is otherwise held for good."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def share_one_heap() -> None:
    """Threads that come and go otherwise spread over many heaps, each of which keeps what was freed in it."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
