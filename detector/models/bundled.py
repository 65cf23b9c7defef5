"""The model that ships with lookonce."""

from pathlib import Path

NANO = "nano"
_FOLDER = Path(__file__).parent / "weights"
NANO_ONNX = _FOLDER / "nano.onnx"
NANO_WEIGHTS = _FOLDER / "nano.safetensors"
