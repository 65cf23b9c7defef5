"""Running an ONNX file on OpenVINO, which on x86 is much the faster in 8 bits and in bfloat16."""

import os
import sys
import threading
import zlib
from collections import Counter, OrderedDict
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from detector.arrays import Floats
from detector.errors import UserError
from detector.system.cache import add_entry, find_entry, keep_newest, remembered
from detector.system.files import content_key, write_bytes
from detector.system.hardware import cores, inference_threads

Shape = tuple[int, ...]
Precision = Literal["8-bit", "bfloat16"]
_Key = tuple[Shape | None, int]
"""A shape, or None for any, and the threads of each call."""
_Compiled = tuple[Any, list["_Request"]]
"""A network, and its idle requests."""

_CONVERTER = "openvino.tools.ovc"
_SHAPES_IN_MEMORY, _SHAPES_ON_DISK, _REPEATS = 8, 40, 30
_LARGEST_KEPT_BYTES = 64_000_000
_VIDEO_ASPECTS = (9 / 16, 3 / 4)
_starting = threading.RLock()
"""OpenVINO's bindings set themselves up on first use, and deadlock if two threads do that at once."""


@cache
def _import_openvino() -> Any:
    """Without its model converter, which reports every import to an analytics server."""
    with _starting:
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


class _Request:
    """What one call at a time needs of a compiled network."""

    def __init__(self, compiled: Any) -> None:
        self._request = compiled.create_infer_request()
        self._tensor = _import_openvino().Tensor
        is_known = all(
            each.partial_shape.is_static and each.element_type.to_dtype() == np.float32
            for each in compiled.outputs
        )
        self._shapes = [tuple(each.shape) for each in compiled.outputs] if is_known else None

    def infer(self, batch: np.ndarray) -> list[Floats]:
        """Where their shapes are known, the outputs are written straight into new arrays, and not copied."""
        if self._shapes is None:
            return list(self._request.infer({0: batch}, share_inputs=True).values())
        outputs = [np.empty(shape, np.float32) for shape in self._shapes]
        for number, output in enumerate(outputs):
            self._request.set_output_tensor(number, self._tensor(output, shared_memory=True))
        self._request.infer({0: batch}, share_inputs=True, share_outputs=True)
        return outputs


def _is_video_shape(shape: Shape) -> bool:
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
        self._compiled: OrderedDict[_Key, _Compiled] = OrderedDict()
        """The least recently used is first."""
        self._times_seen: Counter[Shape | None] = Counter()
        self._lock = threading.Lock()

    @cached_property
    def _model(self) -> Any:
        with _starting:
            return _core().read_model(self._path)

    def _read_metadata(self) -> dict[str, str]:
        stated = self._model.get_rt_info()["framework"]
        return {key: value.astype(str) for key, value in stated.items()}

    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]:
        try:
            return self._run(batch, threads)
        except RuntimeError:
            raise UserError(
                f"{self._path} failed on an input of shape {batch.shape} in {self._precision}. "
                "Try another size, or add --float32."
            ) from None

    def _run(self, batch: np.ndarray, threads: int | None) -> list[Floats]:
        key = self._shape_to_compile(batch.shape), min(threads or self.workers, self.workers)
        compiled, idle = self._find(key) or self._start(key, batch)
        with self._lock:
            request = idle.pop() if idle else _Request(compiled)
        outputs = request.infer(batch)
        idle.append(request)
        return outputs

    def _shape_to_compile(self, shape: Shape) -> Shape | None:
        """Compiled for one shape, a network runs up to twice as fast as on mixed ones, but compiling is slow.

        In bfloat16 the two differ in their last bits, so there the choice must not depend on earlier calls.
        """
        self._times_seen[shape] += 1
        keeps_coming = self._precision == "8-bit" and self._times_seen[shape] >= _REPEATS
        return shape if keeps_coming or _is_video_shape(shape) else None

    def _find(self, key: _Key) -> _Compiled | None:
        with self._lock:
            if key in self._compiled:
                self._compiled.move_to_end(key)
            return self._compiled.get(key)

    def _start(self, key: _Key, batch: np.ndarray) -> _Compiled:
        """Other threads go on meanwhile with the shapes that are ready."""
        with _starting:
            if entry := self._find(key):
                return entry
            compiled = self._compile(*key)
            request = _Request(compiled)
            request.infer(batch)
            with self._lock:
                entry = self._compiled[key] = compiled, [request]
                if len(self._compiled) > _SHAPES_IN_MEMORY:
                    (oldest, _), _ = self._compiled.popitem(last=False)
                    self._times_seen.pop(oldest, None)
            return entry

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
