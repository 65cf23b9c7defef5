"""Running the bundled 8-bit network on OpenVINO, which on x86 is much faster at it than ONNX Runtime."""

import os
import sys
import threading
import zlib
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from detector.arrays import Floats
from detector.ops.decode import METADATA_KEY
from detector.system.cache import add_entry, find_entry
from detector.system.files import content_key, write_bytes, write_text
from detector.system.hardware import inference_threads

Shape = tuple[int, ...]

_CONVERTER = "openvino.tools.ovc"
_SHAPES_KEPT = 6
_REPEATS, _RECENT_CALLS = 10, 21
_USUAL_SHAPE = (1, 288, 512, 3)
_first_call = threading.Lock()


def _import_openvino() -> Any:
    """Without its model converter, which reports every import to an analytics server."""
    blocked = sys.modules.setdefault(_CONVERTER, None) is None  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if blocked:
            del sys.modules[_CONVERTER]
    return openvino


def _infer(request: Any, batch: np.ndarray) -> list[Floats]:
    return list(request.infer([batch], share_inputs=True).values())


class OpenVinoNetwork:
    """Several threads may run it at once: each borrows a request for its call."""

    runtime = "OpenVINO, 8-bit, cpu"
    batch = 1

    def __init__(self, path: Path) -> None:
        openvino = _import_openvino()
        self._core = openvino.Core()
        self._model = self._core.read_model(path)
        self.digest = content_key(path)
        # What is compiled for one processor may crash another, and a home folder can be shared.
        target = (
            openvino.__version__,
            self._core.get_property("CPU", "FULL_DEVICE_NAME"),
            self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"),
            os.environ.get("ONEDNN_MAX_CPU_ISA"),
        )
        self._key = f"openvino-{zlib.crc32(repr(target).encode()):08x}-{self.digest}"
        self.metadata = {METADATA_KEY: self._model.get_rt_info(["framework", METADATA_KEY]).astype(str)}
        self.workers = inference_threads()
        self._compiled: dict[tuple[Shape | None, int], tuple[Any, list[Any]]] = {}
        """By shape and threads, least recently used first: a compiled network and its idle requests."""
        self._recent: deque[Shape] = deque(maxlen=_RECENT_CALLS)
        self._lock = threading.Lock()
        self._try_once()

    def _try_once(self) -> None:
        """Raises a RuntimeError where OpenVINO cannot run the network, as on a processor without AVX."""
        if not find_entry(f"{self._key}.works"):
            self._start(np.zeros(_USUAL_SHAPE, np.uint8), _USUAL_SHAPE, self.workers)
            with suppress(OSError):
                add_entry(f"{self._key}.works", lambda path: write_text(path, ""))

    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]:
        threads = min(threads or self.workers, self.workers)
        with self._lock:
            key = self._shape_to_compile(batch.shape, threads), threads
            entry = self._compiled.pop(key) if key in self._compiled else self._start(batch, *key)
            compiled, idle = self._compiled[key] = entry
            if len(self._compiled) > _SHAPES_KEPT:
                del self._compiled[next(iter(self._compiled))]
            request = idle.pop() if idle else compiled.create_infer_request()
        outputs = _infer(request, batch)
        idle.append(request)
        return outputs

    def _shape_to_compile(self, shape: Shape, threads: int) -> Shape | None:
        """Compiled for one shape, the network runs a fifth faster, but each compiling takes time.

        The first shape and any that keeps coming, as a video's does, get their own. Mixed photos share one.
        """
        self._recent.append(shape)
        has_its_own = not self._compiled or (shape, threads) in self._compiled
        return shape if has_its_own or self._recent.count(shape) >= _REPEATS else None

    def _start(self, batch: np.ndarray, shape: Shape | None, threads: int) -> tuple[Any, list[Any]]:
        # OpenVINO's bindings set up in the first call, and deadlock if two threads make it at once.
        with _first_call:
            compiled = self._compile(shape, threads)
            _infer(request := compiled.create_infer_request(), batch)
        return compiled, [request]

    def _compile(self, shape: Shape | None, threads: int) -> Any:
        """Kept on disk, since loading takes a quarter of the time of compiling."""
        streams = self.workers // threads
        options = {
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": streams * threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        name = f"{self._key}-{'x'.join(map(str, shape or ['any']))}.blob"
        if blob := find_entry(name):
            with suppress(OSError, RuntimeError):
                return self._core.import_model(blob.read_bytes(), "CPU", options)
        model = self._model.clone()
        if shape:
            model.reshape(list(shape))
        compiled = self._core.compile_model(model, "CPU", options)
        with suppress(OSError):
            add_entry(name, lambda path: write_bytes(path, compiled.export_model().getvalue()))
        return compiled
