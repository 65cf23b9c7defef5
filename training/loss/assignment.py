"""Choosing which slots of the head must predict each labelled object."""

from typing import NamedTuple

import torch
from torch import Tensor

from training.loss.grid import Grid
from training.loss.overlap import iou, shape_iou

_WINDOW = 4
_WINNERS = 10
_LEAST_SIDE = 16


class Targets(NamedTuple):
    """A batch's objects, one row each. Rows of padding, which keep shapes fixed, are not `real`."""

    images: Tensor
    boxes: Tensor
    class_ids: Tensor
    real: Tensor


class Matches(NamedTuple):
    """`(objects, k)` slots, and how much each counts. A quality of 0 is no match."""

    slots: Tensor
    quality: Tensor


@torch.no_grad()
def assign_centre(raw: Tensor, targets: Targets, grid: Grid) -> Matches:
    """Classic: the cell that holds the centre, and the anchor of the most similar shape."""
    centres, sides = _centres_and_sides(targets.boxes)
    slots = torch.cat([level.slots_at((centres / level.stride).floor().long()) for level in grid.levels], 1)
    fit, choice = shape_iou(sides[:, None], grid.anchors[slots]).max(1, keepdim=True)
    slots = slots.gather(1, choice)
    return Matches(slots, _settle(raw, targets, slots, fit * targets.real[:, None]).float())


@torch.no_grad()
def assign_task_aligned(raw: Tensor, targets: Targets, grid: Grid) -> Matches:
    """Modern: of the slots near an object, those that already predict it best."""
    slots, eligible = _nearby_slots(targets, grid)
    images = targets.images[:, None]
    near = raw[..., :5][images, slots].float()
    overlap = iou(grid.decode(near, slots), targets.boxes[:, None])
    score = near[..., 4].sigmoid() * raw[images, slots, 5 + targets.class_ids[:, None]].float().sigmoid()
    merit, choice = (score.sqrt() * overlap**6 * eligible).topk(_WINNERS)
    slots, overlap = slots.gather(1, choice), overlap.gather(1, choice) * (merit > 0)

    won = _settle(raw, targets, slots, overlap)
    merit, overlap = merit * won, overlap * won
    # An object's best slot is asked for a score as high as the best IoU; the others for less.
    return Matches(slots, merit / (merit.amax(1, keepdim=True) + 1e-30) * overlap.amax(1, keepdim=True))


def _centres_and_sides(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]


def _nearby_slots(targets: Targets, grid: Grid) -> tuple[Tensor, Tensor]:
    """The 4x4 cells nearest each centre on each level, and which of them lie in the box."""
    centres, sides = (each[:, None] for each in _centres_and_sides(targets.boxes))
    steps = torch.arange(_WINDOW, device=centres.device) - _WINDOW // 2
    window = torch.cartesian_prod(steps, steps)
    slots, eligible = [], []
    for level in grid.levels:
        cells = (centres / level.stride).round().long() + window
        in_box = ((cells + 0.5) * level.stride - centres).abs() < sides.clamp(
            min=max(_LEAST_SIDE, grid.levels[0].stride)
        ) / 2
        fits = (in_box & (cells >= 0) & (cells < level.side)).all(-1, keepdim=True)
        slots.append(level.slots_at(cells).flatten(1))
        eligible.append(fits.expand(-1, -1, level.anchors).flatten(1))
    return torch.cat(slots, 1), torch.cat(eligible, 1) & targets.real[:, None]


def _settle(raw: Tensor, targets: Targets, slots: Tensor, claims: Tensor) -> Tensor:
    """Gives each slot to one object, so that no target is a mix of two. The higher claim wins."""
    won = (claims > 0) & (
        claims == highest_by_slot(raw, targets, slots, claims)[targets.images[:, None], slots]
    )
    tickets = won * torch.arange(1.0, len(slots) + 1, device=slots.device)[:, None]  # Ends ties.
    return won & (tickets == highest_by_slot(raw, targets, slots, tickets)[targets.images[:, None], slots])


def highest_by_slot(raw: Tensor, targets: Targets, slots: Tensor, values: Tensor) -> Tensor:
    """`(batch, slots)`: the highest of the values given for each slot, and 0 where there is none."""
    batch, slots_an_image = raw.shape[:2]
    places = (targets.images[:, None] * slots_an_image + slots).flatten()
    return (
        values.new_zeros(batch * slots_an_image)
        .scatter_reduce(0, places, values.flatten(), "amax")
        .view(batch, -1)
    )
