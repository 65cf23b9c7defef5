"""IoU and its relatives in torch, row by row. Boxes are x1, y1, x2, y2."""

import math

import torch
from torch import Tensor

_TINY = 1e-6


def _sides(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def _ratio(shared_sides: Tensor, sides_a: Tensor, sides_b: Tensor) -> Tensor:
    shared = _area(shared_sides)
    return shared / (_area(sides_a) + _area(sides_b) - shared + _TINY)


def iou(a: Tensor, b: Tensor) -> Tensor:
    shared = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    return _ratio(shared.clamp(min=0), _sides(a), _sides(b))


def shape_iou(sides_a: Tensor, sides_b: Tensor) -> Tensor:
    """The IoU of two `width, height` shapes with one centre."""
    return _ratio(torch.minimum(sides_a, sides_b), sides_a, sides_b)


def diou(a: Tensor, b: Tensor) -> Tensor:
    """IoU less a charge for distance, which gives boxes that do not touch a gradient."""
    gap = (a[..., :2] + a[..., 2:] - b[..., :2] - b[..., 2:]) / 2
    hull = torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])
    return iou(a, b) - gap.square().sum(-1) / (hull.square().sum(-1) + _TINY)


def ciou(a: Tensor, b: Tensor) -> Tensor:
    """DIoU less a charge for aspect, which counts more as the boxes come to overlap."""
    angle_a, angle_b = (torch.atan(s[..., 0] / (s[..., 1] + 1e-3)) for s in (_sides(a), _sides(b)))
    aspect = 4 / math.pi**2 * (angle_a - angle_b).square()
    return diou(a, b) - aspect * (aspect / (1 - iou(a, b) + aspect + _TINY)).detach()
