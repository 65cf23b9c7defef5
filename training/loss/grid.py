"""The head's slots (one for each cell and anchor) and how their numbers stand for boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from detector.ops.decode import MAX_LOG_SIZE, HeadSpec


def flatten(levels: Sequence[Tensor]) -> Tensor:
    """`(batch, slots, 5 + classes)`, by level, row, column and anchor."""
    return torch.cat([level.flatten(1, 3) for level in levels], 1)


class Level(NamedTuple):
    stride: int
    side: int
    """Cells across, and down."""
    anchors: int
    first_slot: int

    def slots_at(self, cells: Tensor) -> Tensor:
        """From `(..., 2)` column and row to `(..., anchors)` slots.

        A centre on the right or bottom edge lies past the last cell, so cells are clamped.
        """
        column, row = cells.clamp(0, self.side - 1).unbind(-1)
        anchor = torch.arange(self.anchors, device=cells.device)
        return self.first_slot + (row * self.side + column)[..., None] * self.anchors + anchor


class Grid:
    """The slots of a square input."""

    def __init__(self, head: HeadSpec, size: int, device: torch.device | str = "cpu") -> None:
        self.levels: list[Level] = []
        rows: list[tuple[float, ...]] = []
        for stride, anchors in zip(head.strides, head.anchors, strict=True):
            side = size // stride
            self.levels.append(Level(stride, side, len(anchors), len(rows)))
            rows += [(x, y, stride, w, h) for y in range(side) for x in range(side) for w, h in anchors]
        table = torch.tensor(rows, dtype=torch.float32, device=device)
        self.cells, self.strides, self.anchors = table[:, :2], table[:, 2:3], table[:, 3:]
        self.centre_range = head.centre_range

    def __len__(self) -> int:
        return len(self.cells)

    def offsets(self, raw: Tensor) -> Tensor:
        """Where `tx, ty` put the centre, in cells from the corner of their own."""
        return self.centre_range * raw[..., :2].sigmoid() - (self.centre_range - 1) / 2

    def decode(self, raw: Tensor, slots: Tensor) -> Tensor:
        """x1, y1, x2, y2. This is `detector.decode`, in a form that has gradients."""
        centre = (self.offsets(raw) + self.cells[slots]) * self.strides[slots]
        half = self.anchors[slots] * raw[..., 2:4].clamp(max=MAX_LOG_SIZE).exp() / 2
        return torch.cat([centre - half, centre + half], -1)

    def encode(self, boxes: Tensor, slots: Tensor) -> tuple[Tensor, Tensor]:
        """The `offsets`, and the `tw, th`, with which the slots would give these boxes."""
        centre, size = (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
        return centre / self.strides[slots] - self.cells[slots], (size / self.anchors[slots]).log()
