"""What the benchmarks share."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.capped_peer import IS_CAPPED
from detector.system import child

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
DATA, VIDEOS = SHARED / "data", SHARED / "data" / "video"
PEER = "yolo11n.pt"
EQUAL_SIZE = 288
"""The input size at which the peer is as accurate as nano on coco-val."""

Command = list[str | Path]


class Cost(NamedTuple):
    seconds: float
    cores: float
    """Busy on average."""
    megabytes: float


@contextmanager
def scratch() -> Iterator[None]:
    """Works in an empty folder that holds the peer's weights, with the peer's telemetry off."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copyfile(SHARED / "peers" / PEER, PEER)
        # OpenVINO, which the peer imports whole, stays quiet under CI.
        os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=folder, CI="true")
        yield


def lookonce(*arguments: object) -> Command:
    return [*child.command("main", *map(str, arguments))]


def yolo(*arguments: object) -> Command:
    program = (
        child.command("benchmarks.capped_peer") if IS_CAPPED else [Path(sys.executable).with_name("yolo")]
    )
    return [*program, *map(str, arguments)]


@cache
def export_peer(format: str, size: int, square: bool = False) -> str:
    """For exactly the shape of a 16:9 frame, which is the peer at its best, or a square for mixed photos."""
    height = size if square else -(-size * 9 // 16 // 32) * 32
    name, options = f"peer{size}x{height}", ["simplify=False"] if format == "onnx" else []
    weights = shutil.copyfile(PEER, f"{name}.pt")
    run(yolo("export", f"model={weights}", f"format={format}", f"imgsz={height},{size}", *options))
    return f"{name}.onnx" if format == "onnx" else f"{name}_openvino_model"


def run(command: Command) -> Cost:
    """A whole process's time and peak memory."""
    with tempfile.TemporaryFile() as log:
        start, peak, busy = time.perf_counter(), 0, 0.0
        process = psutil.Popen(command, env=child.environment(), stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
                busy = sum(process.cpu_times()[:2])
            time.sleep(0.01)
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read()[-2000:].decode(errors="replace"))
    seconds = time.perf_counter() - start
    return Cost(seconds, busy / seconds, peak / 1e6)


def row(*cells: object) -> None:
    """Prints a line of a Markdown table."""
    print(
        "|",
        " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
