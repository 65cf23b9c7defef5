"""What the pipeline asks of a model, whichever framework runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Protocol

import numpy as np

from detector.arrays import Floats
from detector.detections import Detections
from detector.media.picture import Picture
from detector.models.seen_photos import SeenPhotos


@dataclass(frozen=True)
class ModelInfo:
    name: str
    names: tuple[str, ...]
    """Class names, without gaps or placeholders."""
    size: int
    """The long side of the input when the user does not choose one."""
    runtime: str
    """For people: the library and the device."""
    uses_nms: bool = True
    resizable: bool = True
    decodes_inside: bool = False
    """Whether the network itself works out coordinates, which need more bits than its other numbers."""
    has_grid: bool = False
    """Whether its output shows which cell predicted each box."""
    batch: int = 1
    """How many pictures of a file to give it at once."""
    workers: int = 1
    """How many threads can usefully call it at the same time."""
    seen_photos: SeenPhotos | None = None
    """Only a model that `lookonce train` made has this."""

    def input_size(self, chosen: int | None) -> int:
        return chosen if chosen and self.resizable else self.size


@dataclass(frozen=True)
class Query:
    size: int
    floor: float
    """The least score worth returning."""
    every_class: bool = False
    threads: int | None = None
    """For this call, when other work needs the remaining cores. None is as many as help."""


class Stopwatch:
    """Time spent in each stage of the pipeline."""

    def __init__(self) -> None:
        self.milliseconds: dict[str, float] = {}
        self._mark = perf_counter()

    def lap(self, stage: str) -> None:
        """Charges the time since the last lap to `stage`."""
        now = perf_counter()
        self.milliseconds[stage] = self.milliseconds.get(stage, 0.0) + (now - self._mark) * 1000
        self._mark = now


class Runner(Protocol):
    """A bare network on some runtime. `runtime`, `batch` and `workers` are as in `ModelInfo`."""

    metadata: dict[str, str]
    digest: str
    """Of its file."""
    runtime: str
    batch: int
    workers: int

    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]: ...


class Model(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def digest(self) -> str:
        """Changes with its weights, whatever they are called."""

    def infer(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[Detections]:
        """Each picture's candidates in its own pixels, before NMS and not clipped.

        The pictures are of one size. Laps on `watch` are named resize, network and decode.
        """
