import numpy as np
import pytest

from detector.ops.boxes import diou, iou
from detector.ops.nms import nms, soft_nms


def test_empty_boxes_overlap_nothing():
    assert iou(np.zeros((1, 4)), np.zeros((1, 4))) == 0


def test_diou_nms_spares_a_neighbour_with_a_distant_centre():
    arguments = (
        np.array([[0, 0, 100, 100], [30, 0, 130, 100.0]]),
        np.array([0.9, 0.8]),
        np.zeros(2, int),
        0.52,
    )
    assert nms(*arguments).tolist() == [0]
    assert nms(*arguments, overlap=diou).tolist() == [0, 1]


def test_soft_nms_lowers_scores_by_overlap():
    boxes = np.array([[0, 0, 10, 10], [0, 0, 10, 5], [0, 0, 10, 10], [0, 0, 10, 10.0]])
    kept, scores = soft_nms(boxes, np.array([0.9, 0.8, 0.7, 0.6]), np.array([0, 0, 0, 1]), floor=0.2)
    assert kept.tolist() == [0, 3, 1]
    assert scores == pytest.approx([0.9, 0.6, 0.8 * np.exp(-(0.5**2) / 0.5)])
