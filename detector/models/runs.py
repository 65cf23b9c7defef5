"""The files of a training run: `train` writes them and the window reads them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from detector.system.files import partial_path, patiently, write_json

LOG_VERSION = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "model.onnx"

    @property
    def partial_model(self) -> Path:
        """The model of a run that was stopped."""
        return partial_path(self.model)

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def stop_request(self) -> Path:
        """Making this file stops the run as Ctrl-C does, on any system."""
        return self.path / "STOP"

    def write_log(self, rows: list[dict[str, Any]]) -> None:
        write_json(self.path / "log.json", {"version": LOG_VERSION, "rows": rows})

    def read_log(self) -> list[dict[str, Any]]:
        try:
            return json.loads(patiently((self.path / "log.json").read_bytes))["rows"]
        except FileNotFoundError:
            return []
