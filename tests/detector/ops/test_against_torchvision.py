import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision import ops

from detector.ops.boxes import diou, from_centres, iou
from detector.ops.nms import nms
from training.loss import overlap

seeds = st.integers(0, 2**32 - 1)


def random_boxes(random, count):
    return from_centres(random.uniform(0, 300, (count, 2)), random.uniform(1, 150, (count, 2))).astype(
        np.float32
    )


@given(seeds)
def test_overlaps_match_torchvision(seed):
    a, b = np.split(random_boxes(np.random.default_rng(seed), 60), 2)
    ta, tb = torch.tensor(a), torch.tensor(b)
    np.testing.assert_allclose(iou(a, b), ops.box_iou(ta, tb), atol=1e-6)
    np.testing.assert_allclose(diou(a, b), ops.distance_box_iou(ta, tb), atol=1e-5)
    np.testing.assert_allclose(overlap.diou(ta, tb), 1 - ops.distance_box_iou_loss(ta, tb), atol=1e-5)
    np.testing.assert_allclose(overlap.ciou(ta, tb), 1 - ops.complete_box_iou_loss(ta, tb), atol=1e-3)


@given(seeds, st.integers(0, 900), st.integers(1, 5), st.floats(0, 1), st.none() | st.integers(1, 50))
def test_nms_keeps_what_torchvision_keeps(seed, count, classes, threshold, limit):
    random = np.random.default_rng(seed)
    boxes, groups = random_boxes(random, count), random.integers(classes, size=count)
    scores = random.permutation(count).astype(np.float32)
    expected = ops.batched_nms(*map(torch.tensor, (boxes, scores, groups)), threshold)[:limit]
    assert nms(boxes, scores, groups, threshold, limit).tolist() == expected.tolist()
