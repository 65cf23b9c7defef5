"""The stream of training batches."""

import itertools
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from detector.datasets.dataset import Sample
from detector.system.hardware import cores
from detector.system.threads import ordered_map
from training.data.augment import Augmenter, Objects
from training.data.photos import Photos
from training.loss.assignment import Targets
from training.recipe import Recipe

_CALM_FROM, _CALM_MOSAIC = 0.9, 0.15
"""The last tenth of a run sees photos nearly as the finished model will."""


class Batch(NamedTuple):
    prepared: Sequence[Tensor]
    targets: Targets

    def to(self, device: torch.device) -> "Batch":
        def move(tensors: Sequence[Tensor]) -> list[Tensor]:
            return [tensor.to(device, non_blocking=device.type == "cuda") for tensor in tensors]

        return Batch(move(self.prepared), Targets(*move(self.targets)))


class Batches:
    def __init__(
        self, samples: Sequence[Sample], photos: Photos, recipe: Recipe, device: torch.device, rank: int = 0
    ) -> None:
        self.photos = photos
        self._augmenter = Augmenter(samples, recipe.size)
        self._recipe, self._device, self._rank = recipe, device, rank

    def make(self, step: int, progress: float = 0.0) -> Batch:
        """Depends on the seed and the step alone, so a resumed run sees what it would have seen."""
        recipe = self._recipe
        random = np.random.default_rng([recipe.seed, self._rank, step])
        calm = progress >= _CALM_FROM
        mosaic, mix_up = (min(recipe.mosaic, _CALM_MOSAIC), 0) if calm else (recipe.mosaic, recipe.mix_up)
        layout, objects = self._augmenter.plan(
            random, recipe.batch, mosaic, mix_up, recipe.upside_down, recipe.aimed
        )
        prepared, targets = self.photos.prepare(layout), _padded(objects)
        if self._device.type == "cuda":
            return Batch([t.pin_memory() for t in prepared], Targets(*(t.pin_memory() for t in targets)))
        return Batch(prepared, targets)

    def stream(self, first_step: int, progress_at: Callable[[int], float]) -> Generator[Batch, None, None]:
        workers = 1 if self._device.type == "cpu" else cores()
        return ordered_map(
            lambda step: self.make(step, progress_at(step)),
            itertools.count(first_step),
            workers,
            ahead=lambda _: workers + 2,
        )


def _padded(objects: Objects) -> Targets:
    """Pads to a power of two, so that a compiled loss meets few shapes. No object is dropped."""
    count = len(objects.boxes)
    spare = (1 << count.bit_length()) - count
    return Targets(
        torch.from_numpy(np.pad(objects.canvases, (0, spare))),
        torch.from_numpy(np.concatenate([objects.boxes, np.tile([0, 0, 1, 1], (spare, 1))])).float(),
        torch.from_numpy(np.pad(objects.class_ids, (0, spare))),
        torch.arange(count + spare) < count,
    )
