"""What this machine offers."""

import ctypes
import os
import platform
import re
from dataclasses import dataclass

from detector.errors import UserError

DEVICES = ("cpu", "cuda", "mps", "directml")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def inference_threads() -> int:
    """Networks this small gain nothing from more."""
    return min(cores(), 8)


def threads_each(workers: int) -> int | None:
    """For each of several overlapping calls. A call that runs alone may choose."""
    return max(1, cores() // workers) if workers > 1 else None


@dataclass(frozen=True)
class Device:
    kind: str = "cpu"
    index: int = 0
    float32: bool = False
    """Whether to do without the faster precisions."""

    @classmethod
    def parse(cls, text: str, float32: bool = False) -> "Device":
        """Reads `cpu`, `cuda`, `cuda:1`, `mps` or `directml`. A bare number is a CUDA device."""
        text = text.strip().lower()
        match = re.fullmatch(rf"({'|'.join(DEVICES)})(?::(\d+))?", f"cuda:{text}" if text.isdigit() else text)
        if not match:
            raise UserError(f"There is no device {text!r}. Choose from {', '.join(DEVICES)}, or cuda:1.")
        return cls(match[1], int(match[2] or 0), float32)

    def __str__(self) -> str:
        return f"{self.kind}:{self.index}" if self.index else self.kind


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
