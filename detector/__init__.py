"""lookonce's Python API.

import detector

model = detector.load()
for box, score, label, _ in model("photo.jpg").detections:
    print(label, score, box)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from detector.errors import UserError
from detector.settings import Settings
from detector.system.environment import configure_dependencies

if TYPE_CHECKING:
    from detector.api import Detector, Session, load
    from detector.detections import Detection, Detections
    from detector.result import Result
    from detector.tracking.regions import Region, load_regions

__version__ = "0.2.0"

__all__ = [
    "Detection",
    "Detections",
    "Detector",
    "Region",
    "Result",
    "Session",
    "Settings",
    "UserError",
    "load",
    "load_regions",
]

# Imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Detector": "api",
    "load": "api",
    "Session": "api",
    "Detection": "detections",
    "Detections": "detections",
    "Region": "tracking.regions",
    "load_regions": "tracking.regions",
    "Result": "result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'detector' has no attribute {name!r}")
    return getattr(import_module(f"detector.{_HOMES[name]}"), name)


configure_dependencies()
