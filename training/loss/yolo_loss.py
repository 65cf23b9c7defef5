"""The YOLO loss: box, objectness and class, for the slots that assignment chose."""

import torch
import torch.nn.functional as F
from torch import Tensor

from training.loss.assignment import Targets, assign_centre, assign_task_aligned, highest_by_slot
from training.loss.grid import Grid
from training.loss.overlap import ciou, diou
from training.recipe import BoxLoss, ObjectLoss, Recipe

PARTS = ("box", "object", "no_object", "class")
_FOCUS = 2


def loss_parts(raw: Tensor, targets: Targets, grid: Grid, recipe: Recipe) -> Tensor:
    """The weighted `PARTS`, whose sum is the loss. `raw` is `(batch, slots, 5 + classes)`."""
    assign = assign_task_aligned if recipe.assignment == "best" else assign_centre
    slots, quality = assign(raw, targets, grid)
    matched = raw[targets.images[:, None], slots].float()

    box = box_loss(recipe.box_loss, matched, targets.boxes[:, None], slots, grid)

    wanted = highest_by_slot(raw, targets, slots, quality)
    objectness = object_loss(recipe.object_loss, raw[..., 4].float(), wanted)

    logits = matched[..., 5:]
    is_class = targets.class_ids[:, None, None] == torch.arange(logits.shape[-1], device=raw.device)
    classes = F.binary_cross_entropy_with_logits(logits, is_class.float().expand_as(logits), reduction="none")

    parts = [
        recipe.box_weight * (box * quality).sum(),
        recipe.object_weight * (objectness * (wanted > 0)).sum(),
        recipe.no_object_weight * (objectness * (wanted == 0)).sum(),
        recipe.class_weight * (classes.sum(-1) * quality).sum(),
    ]
    return torch.stack(parts) / quality.sum().clamp(min=1)


def box_loss(kind: BoxLoss, raw: Tensor, boxes: Tensor, slots: Tensor, grid: Grid) -> Tensor:
    if kind == "squared":
        # Decoding puts tx and ty through a sigmoid, so the comparison comes after it too.
        offsets, log_sizes = grid.encode(boxes, slots)
        return ((grid.offsets(raw) - offsets).square() + (raw[..., 2:4] - log_sizes).square()).sum(-1)
    return 1 - (ciou if kind == "ciou" else diou)(grid.decode(raw, slots), boxes)


def object_loss(kind: ObjectLoss, logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy. The focal kinds turn it down on slots that are already nearly right."""
    loss = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    given = logits.sigmoid()
    if kind == "focal":
        return loss * (wanted * (1 - given) + (1 - wanted) * given) ** _FOCUS
    if kind == "quality-focal":
        return loss * (wanted - given) ** _FOCUS
    return loss
