"""Versions and hardware, for a bug report."""

import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from detector.system.hardware import cores

_LIBRARIES = """
    av numpy onnxruntime onnxruntime-directml onnxruntime-gpu opencv-python openvino Pillow PyQt6
    timm torch torchvision transformers ultralytics
"""


def processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8")):
            return name[1]
    return platform.processor() or platform.machine()


def system_report() -> list[str]:
    lines = [
        f"Python {platform.python_version()} on {platform.platform()}",
        f"{processor()}, {platform.machine()}, {cores()} cores",
    ]
    for library in _LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):
            lines.append(f"{library} {metadata.version(library)}")
    return lines
