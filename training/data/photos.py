"""Turning a planned layout into pixels, from photos on disk, in memory or on the GPU."""

from collections.abc import Callable, Sequence
from typing import Protocol

import cv2
import numpy as np
import psutil
import torch
from torch import Tensor

from detector.arrays import Pixels, Size
from detector.datasets.dataset import Sample
from detector.media.photos import read_image
from detector.media.picture import Still, fit
from detector.models.letterbox import PAD_GREY
from detector.system.hardware import cores
from detector.system.threads import ordered_map
from training.data.augment import Layout

_HEADROOM = 1.5
"""Photos are kept this much larger than the input where there is room, because zooming enlarges them."""
_SHARE_OF_MEMORY, _SHARE_OF_GPU = 0.4, 0.6


class Photos(Protocol):
    @property
    def where(self) -> str: ...

    def prepare(self, layout: Layout) -> Sequence[Tensor]:
        """The part of the work that other threads can do ahead of time."""

    def render(self, *prepared: Tensor) -> Tensor:
        """`(batch, height, width, 3)` pixels of 0 to 255, from `prepare`'s tensors on the device."""


def open_photos(
    samples: Sequence[Sample], size: int, device: torch.device, stream: bool, processes: int = 1
) -> Photos:
    """Holds the photos as near the device as they fit."""
    long_sides = () if stream else (round(size * _HEADROOM), size)
    if device.type == "cuda":
        for side in long_sides:
            if _bytes(samples, side) < _SHARE_OF_GPU * torch.cuda.mem_get_info(device)[0]:
                return DevicePhotos(samples, size, side, device)
    for side in long_sides:
        if _bytes(samples, side) * processes < _SHARE_OF_MEMORY * psutil.virtual_memory().available:
            held = list(ordered_map(lambda sample: _load(sample, side), samples, cores()))  # noqa: B023
            return HostPhotos(held.__getitem__, size, "in memory")
    return HostPhotos(lambda row: _load(samples[row], round(size * _HEADROOM)), size, "streamed from disk")


def _held_size(sample: Sample, long_side: int) -> Size:
    return fit(sample.size, min(long_side, max(sample.size)))


def _bytes(samples: Sequence[Sample], long_side: int) -> int:
    return sum(3 * width * height for width, height in (_held_size(sample, long_side) for sample in samples))


def _load(sample: Sample, long_side: int) -> Pixels:
    return Still(read_image(sample.image, shrink=max(sample.size) / long_side)).rgb(
        _held_size(sample, long_side)
    )


class HostPhotos:
    """Draws with OpenCV, which on a CPU is many times as fast as torch."""

    def __init__(self, photo: Callable[[int], Pixels], size: int, where: str) -> None:
        self._photo, self._size, self.where = photo, size, where

    def prepare(self, layout: Layout) -> Sequence[Tensor]:
        canvases = np.full((len(layout.photos), self._size, self._size, 3), PAD_GREY, np.uint8)
        shows_something = (layout.visible[..., 2:] > layout.visible[..., :2]).all(axis=-1)
        for at in zip(*np.nonzero(shows_something), strict=True):
            photo, (x1, y1, x2, y2) = self._photo(int(layout.photos[at])), layout.visible[at]
            scale = (layout.ends[at] - layout.starts[at]) / photo.shape[1::-1]
            shift = layout.starts[at] - (x1, y1) + (scale - 1) / 2  # OpenCV counts from pixel centres.
            matrix = np.column_stack([np.diag(scale), shift])
            part = cv2.warpAffine(photo, matrix, (x2 - x1, y2 - y1), borderMode=cv2.BORDER_REPLICATE)
            canvases[at[0], y1:y2, x1:x2] = cv2.transform(part, layout.colours[at])
        return torch.from_numpy(canvases), torch.from_numpy(layout.mixed)

    def render(self, *prepared: Tensor) -> Tensor:
        canvases, mixed = prepared
        return _mix(canvases.float(), mixed)


class DevicePhotos:
    """All photos end to end in one tensor, so that a batch is one gather that compiles to one kernel."""

    where = "on the GPU"

    def __init__(self, samples: Sequence[Sample], size: int, long_side: int, device: torch.device) -> None:
        self._size = size
        self._shapes = np.array([_held_size(sample, long_side) for sample in samples], np.int64)
        lengths = self._shapes.prod(axis=1)
        self._firsts = np.cumsum(lengths) - lengths
        self._pixels = torch.empty((int(lengths.sum()), 3), dtype=torch.uint8, device=device)
        photos = ordered_map(lambda sample: _load(sample, long_side), samples, cores())
        for first, length, photo in zip(self._firsts, lengths, photos, strict=True):
            self._pixels[first : first + length] = torch.tensor(photo).view(-1, 3)

    def prepare(self, layout: Layout) -> Sequence[Tensor]:
        shapes = self._shapes[layout.photos]
        whole = (self._firsts[layout.photos], shapes, layout.visible, layout.mixed)
        real = (layout.starts, shapes / (layout.ends - layout.starts), layout.colours)
        return *map(torch.from_numpy, whole), *(torch.from_numpy(each).float() for each in real)

    def render(self, *prepared: Tensor) -> Tensor:
        firsts, shapes, visible, mixed, starts, scales, colours = prepared
        steps = torch.arange(self._size, device=firsts.device) + 0.5
        points = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)
        window = visible[:, :, None, None]
        covered = ((points > window[..., :2]) & (points < window[..., 2:])).all(-1)
        quadrant = (covered * torch.arange(4, device=firsts.device)[:, None, None]).sum(1)
        at = torch.arange(len(firsts), device=firsts.device)[:, None, None], quadrant

        last = shapes[at] - 1
        source = torch.minimum(((points - starts[at]) * scales[at] - 0.5).clamp(min=0), last)
        before = source.long()
        after, blend = torch.minimum(before + 1, last), source - before

        def along_row(row: Tensor) -> Tensor:
            start = firsts[at] + row * (last[..., 0] + 1)
            left, right = (self._pixels[start + each[..., 0]].float() for each in (before, after))
            return left.lerp(right, blend[..., :1])

        rgb = along_row(before[..., 1]).lerp(along_row(after[..., 1]), blend[..., 1:])
        rgb = ((colours[at][..., :3] * rgb[..., None, :]).sum(-1) + colours[at][..., 3]).clamp(0, 255)
        return _mix(torch.where(covered.any(1)[..., None], rgb, PAD_GREY), mixed)


def _mix(canvases: Tensor, mixed: Tensor) -> Tensor:
    return (canvases + canvases[mixed]) / 2
