"""Running an ONNX file on OpenVINO, which on x86 is much the faster in 8 bits and in bfloat16."""

import os
import sys
import threading
import zlib
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from detector.arrays import Floats
from detector.system.cache import add_entry, find_entry, keep_newest, remembered
from detector.system.files import content_key, write_bytes
from detector.system.hardware import cores, inference_threads

Shape = tuple[int, ...]
Precision = Literal["8-bit", "bfloat16"]

_CONVERTER = "openvino.tools.ovc"
_SHAPES_IN_MEMORY, _SHAPES_ON_DISK = 6, 40
_LARGEST_KEPT_BYTES = 64_000_000
_VIDEO_ASPECTS = (9 / 16, 3 / 4)
_starting = threading.RLock()
"""OpenVINO's bindings set themselves up on first use, and deadlock if two threads do that at once."""


def _import_openvino() -> Any:
    """Without its model converter, which reports every import to an analytics server."""
    blocked = sys.modules.setdefault(_CONVERTER, None) is None  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if blocked:
            del sys.modules[_CONVERTER]
    return openvino


@cache
def _core() -> Any:
    with _starting:
        return _import_openvino().Core()


def _processor(name: str) -> Any:
    with _starting:
        return _core().get_property("CPU", name)


def has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than float32."""
    return bool(_processor("INFERENCE_PRECISION_HINT").get_type_name() == "bf16")


def _infer(request: Any, batch: np.ndarray) -> list[Floats]:
    return list(request.infer([batch], share_inputs=True).values())


def _is_video_shape(shape: Shape) -> bool:
    """Compiled for one shape, a network runs a tenth faster, but each compiling takes time.

    So the usual shapes of video get their own, and all others share one. The choice must not depend on what
    came before, because in bfloat16 the two differ in their last bits.
    """
    height, width = shape[1:3] if shape[3] <= 3 else shape[2:]
    return any(0 <= height - width * aspect < 32 for aspect in _VIDEO_ASPECTS)


class OpenVinoNetwork:
    """Several threads may run it at once: each borrows a request for its call."""

    batch = 1

    def __init__(self, path: Path, precision: Precision) -> None:
        self._path, self._precision = path, precision
        self.runtime = f"OpenVINO, {precision}, cpu"
        self.digest = content_key(path) + ("-bf16" if precision == "bfloat16" else "")
        self.workers = inference_threads()
        # What is compiled for one processor may crash another, and a home folder can be shared.
        about = [_processor(name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        target = (_import_openvino().__version__, *about, os.environ.get("ONEDNN_MAX_CPU_ISA"))
        self.key = f"openvino-{zlib.crc32(repr(target).encode()):08x}-{self.digest}"
        self.metadata: dict[str, str] = remembered(f"{self.key}-metadata", self._read_metadata)
        self._compiled: dict[tuple[Shape | None, int], tuple[Any, list[Any]]] = {}
        """By shape and threads, least recently used first: a compiled network and its idle requests."""
        self._lock = threading.Lock()

    @cached_property
    def _model(self) -> Any:
        with _starting:
            return _core().read_model(self._path)

    def _read_metadata(self) -> dict[str, str]:
        stated = self._model.get_rt_info()["framework"]
        return {key: value.astype(str) for key, value in stated.items()}

    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]:
        key = (
            batch.shape if _is_video_shape(batch.shape) else None,
            min(threads or self.workers, self.workers),
        )
        with self._lock:
            entry = self._compiled.pop(key, None)
            if entry is None:
                with _starting:
                    compiled = self._compile(*key)
                    outputs = _infer(request := compiled.create_infer_request(), batch)
                self._compiled[key] = compiled, [request]
                if len(self._compiled) > _SHAPES_IN_MEMORY:
                    del self._compiled[next(iter(self._compiled))]
                return outputs
            compiled, idle = self._compiled[key] = entry
            request = idle.pop() if idle else compiled.create_infer_request()
        outputs = _infer(request, batch)
        idle.append(request)
        return outputs

    def _compile(self, shape: Shape | None, threads: int) -> Any:
        """Kept on disk, since loading takes a fifth of the time of compiling."""
        streams = max(1, min(self.workers, cores() // threads))
        options = {
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": streams * threads,
            "INFERENCE_PRECISION_HINT": "bf16" if self._precision == "bfloat16" else "f32",
            "ENABLE_CPU_PINNING": False,
        }
        name = f"{self.key}-{'x'.join(map(str, shape or ['any']))}.blob"
        if blob := find_entry(name):
            with suppress(OSError, RuntimeError):
                return _core().import_model(blob.read_bytes(), "CPU", options)
        model = self._model.clone()
        if shape:
            model.reshape(list(shape))
        compiled = _core().compile_model(model, "CPU", options)
        with suppress(OSError):
            if self._path.stat().st_size <= _LARGEST_KEPT_BYTES:
                add_entry(name, lambda path: write_bytes(path, compiled.export_model().getvalue()))
                keep_newest("*.blob", _SHAPES_ON_DISK)
        return compiled
