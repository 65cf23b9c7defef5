"""lookonce's Python API.

import detector

model = detector.load()
for box, score, label, _ in model("photo.jpg").detections:
    print(label, score, box)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from detector.errors import UserError
from detector.offline import silence_dependencies
from detector.settings import Settings

if TYPE_CHECKING:
    from detector.api import Detector, load
    from detector.detections import Detection, Detections
    from detector.following.regions import Region, load_regions
    from detector.result import Result

__all__ = [
    "Detection",
    "Detections",
    "Detector",
    "Region",
    "Result",
    "Settings",
    "UserError",
    "load",
    "load_regions",
]

# Imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Detector": "api",
    "load": "api",
    "Detection": "detections",
    "Detections": "detections",
    "Region": "following.regions",
    "load_regions": "following.regions",
    "Result": "result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'detector' has no attribute {name!r}")
    return getattr(import_module(f"detector.{_HOMES[name]}"), name)


silence_dependencies()
