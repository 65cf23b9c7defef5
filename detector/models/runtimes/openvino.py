"""Running the bundled 8-bit network on OpenVINO, which on x86 is much faster at it than ONNX Runtime."""

import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from detector.arrays import Floats
from detector.ops.decode import METADATA_KEY
from detector.system.files import atomic, cache_dir, content_key
from detector.system.hardware import inference_threads

Shape = tuple[int, ...]

_CONVERTER = "openvino.tools.ovc"
_SHAPES_KEPT = 4
_REPEATS = 10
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
        self._key = f"openvino-{openvino.__version__.partition('-')[0]}-{content_key(path)}"
        self.metadata = {METADATA_KEY: self._model.get_rt_info(["framework", METADATA_KEY]).astype(str)}
        self.workers = inference_threads()
        self._compiled: dict[tuple[Shape | None, int], tuple[Any, list[Any]]] = {}
        """By shape and threads, least recently used first: a compiled network and its idle requests."""
        self._last_shape: Shape | None = None
        self._repeats = 0
        self._lock = threading.Lock()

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
        self._repeats = self._repeats + 1 if shape == self._last_shape else 0
        self._last_shape = shape
        return (
            shape
            if not self._compiled or (shape, threads) in self._compiled or self._repeats >= _REPEATS
            else None
        )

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
        with suppress(OSError, RuntimeError):
            return self._core.import_model((cache_dir() / name).read_bytes(), "CPU", options)
        model = self._model.clone()
        if shape:
            model.reshape(list(shape))
        compiled = self._core.compile_model(model, "CPU", options)
        with suppress(OSError), atomic(cache_dir() / name) as temporary:
            temporary.write_bytes(compiled.export_model().getvalue())
        return compiled
