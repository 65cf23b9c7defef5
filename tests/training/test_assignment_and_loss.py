from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import sigmoid_focal_loss

from detector.ops.decode import HeadSpec, decode
from training.loss.assignment import Targets, assign_centre, assign_task_aligned
from training.loss.grid import Grid, flatten
from training.loss.yolo_loss import box_loss, loss_parts, object_loss
from training.recipe import PRESETS

SIZE = 128


def head_of(recipe):
    return HeadSpec(("a", "b"), SIZE, recipe.strides, recipe.anchors_by_level, recipe.centre_range)


def setting(preset, boxes, class_ids=None):
    grid, count = Grid(head_of(PRESETS[preset]), SIZE), len(boxes)
    classes = torch.tensor(class_ids or [0] * count)
    targets = Targets(
        torch.zeros(count).long(), torch.tensor(boxes).float(), classes, torch.ones(count).bool()
    )
    return torch.zeros(1, len(grid), 7), targets, grid


@pytest.mark.parametrize("preset", PRESETS)
def test_numpy_and_torch_decode_alike_even_for_huge_values(preset):
    torch.manual_seed(0)
    head = head_of(PRESETS[preset])
    levels = [
        torch.randn(1, SIZE // s, SIZE // s, len(a), 7)
        for s, a in zip(head.strides, head.anchors, strict=True)
    ]
    levels[0][0, 0, 0, 0] = torch.tensor([500, -500, 500, 500, 500, 500, -500])
    raw, grid = flatten(levels)[0], Grid(head, SIZE)
    scores, class_ids = (raw[:, 4:5].sigmoid() * raw[:, 5:].sigmoid()).max(1)
    kept = scores >= 0.3
    with np.errstate(over="raise"):
        ours, slots = decode([level[0].numpy() for level in levels], head, floor=0.3)
    np.testing.assert_allclose(
        ours.boxes, grid.decode(raw, torch.arange(len(grid)))[kept], rtol=1e-5, atol=1e-3
    )
    assert ours.class_ids.tolist() == class_ids[kept].tolist()
    assert slots.tolist() == kept.nonzero()[:, 0].tolist()


@given(*[st.floats(1, 127)] * 2, *[st.floats(4, 120)] * 2)
def test_a_box_survives_encoding_and_decoding_and_then_has_no_loss(x, y, width, height):
    raw, targets, grid = setting("classic", [[x - width / 2, y - height / 2, x + width / 2, y + height / 2]])
    slots = assign_centre(raw, targets, grid).slots[:, 0]
    offsets, log_sizes = grid.encode(targets.boxes, slots)
    perfect = torch.cat([offsets.logit(1e-6), log_sizes], 1)
    torch.testing.assert_close(grid.decode(perfect, slots), targets.boxes, atol=1e-2, rtol=0)
    for kind in ("squared", "ciou", "diou"):
        assert box_loss(kind, perfect, targets.boxes, slots, grid) < 1e-3


def test_the_centre_rule_picks_the_cell_and_the_anchor_of_best_shape():
    raw, targets, grid = setting("classic", [[35, -10, 105, 110], [113, 98, 143, 158]])
    slots = assign_centre(raw, targets, grid).slots[:, 0]
    # The second centre lies on the bottom right corner.
    assert grid.cells[slots].tolist() == [[2, 1], [3, 3]]
    assert grid.anchors[slots].tolist() == [[75, 170], [30, 60]]


@pytest.mark.parametrize(("preset", "assign"), [("classic", assign_centre), ("modern", assign_task_aligned)])
@pytest.mark.parametrize("second", [[40, 40, 70, 100], [42, 41, 70, 96]])
def test_no_slot_gets_two_objects(preset, assign, second):
    slots, quality = assign(*setting(preset, [[40, 40, 70, 100], second], [0, 1]))
    claimed = slots[quality > 0].tolist()
    assert claimed
    assert len(claimed) == len(set(claimed))


def test_the_best_rule_takes_ten_slots_in_the_box_and_none_for_padding():
    raw, targets, grid = setting("modern", [[30, 30, 90, 100], [0, 0, 1, 1]])
    slots, quality = assign_task_aligned(raw, targets._replace(real=torch.tensor([True, False])), grid)
    centres = (grid.cells[slots[0]] + 0.5) * grid.strides[slots[0]]
    assert (quality > 0).sum(1).tolist() == [10, 0]
    assert ((centres > targets.boxes[0, :2]) & (centres < targets.boxes[0, 2:])).all()


def test_the_classic_loss_worked_by_hand():
    # At raw zeros every probability is 1/2, the centre is mid-cell and the box is its anchor.
    raw, targets, grid = setting("classic", [[25, 18, 55, 78]])
    parts = loss_parts(raw, targets, grid, PRESETS["classic"])
    ln2 = np.log(2)
    assert parts.tolist() == pytest.approx([5 * 0.25**2, ln2, 0.5 * 47 * ln2, 2 * ln2], rel=1e-5)


def test_focal_losses():
    logits, hard = torch.linspace(-5, 5, 8), torch.tensor([0.0, 1] * 4)
    for kind in ("focal", "quality-focal"):
        torch.testing.assert_close(
            object_loss(kind, logits, hard), sigmoid_focal_loss(logits, hard, alpha=-1)
        )
    assert object_loss("quality-focal", logits, logits.sigmoid()).max() == 0


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("box", "objectness"), [("ciou", "bce"), ("diou", "focal"), ("squared", "quality-focal")]
)
def test_descending_any_loss_finds_the_object(preset, box, objectness):
    recipe = replace(PRESETS[preset], box_loss=box, object_loss=objectness)
    raw, targets, grid = setting(preset, [[30, 20, 90, 100]], [1])
    optimiser = torch.optim.Adam([raw.requires_grad_()], 0.03)
    for _ in range(150):
        optimiser.zero_grad()
        loss_parts(raw, targets, grid, recipe).sum().backward()
        optimiser.step()
    best = raw[0, :, 4].argmax()
    torch.testing.assert_close(grid.decode(raw[0, best], best), targets.boxes[0], atol=3, rtol=0)
    assert raw[0, best, 6] > 0 > raw[0, best, 5]
