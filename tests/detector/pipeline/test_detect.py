import threading

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.media.picture import Still
from detector.ops.boxes import iou
from detector.ops.tiles import plan_tiles
from detector.pipeline.detect import Candidates, infer, refine
from detector.settings import Settings
from detector.system.threads import ordered_map, prefetch
from tests.helpers.support import ScriptedModel, detect, found

RIDER = Candidates(
    found([[0, 0, 50, 99, 0.9, 0], [0, 9, 50, 99, 0.8, 1]], ("person", "bicycle")), (99, 99), True, {}
)


def test_a_rider_does_not_remove_the_bicycle_unless_asked():
    assert refine(RIDER, Settings()).labels == ["person", "bicycle"]
    assert refine(RIDER, Settings(across_classes=True)).labels == ["person"]


def test_class_filter_takes_any_spelling():
    assert refine(RIDER, Settings(classes=("Bicycle",))).labels == ["bicycle"]


def test_a_model_without_nms_keeps_its_overlaps():
    model = ScriptedModel(lambda _: [[0, 0, 9, 9, 0.5, 0], [0, 0, 9, 9, 0.9, 0]], uses_nms=False)
    assert detect(model, Still(np.zeros((9, 9, 3), np.uint8)), Settings(iou=0)).scores.tolist() == [0.9, 0.5]


@pytest.mark.parametrize("conf", [0.01, 0.1, 0.5, 1.0])
def test_refining_at_the_sliders_floor_equals_running_again(nano, photo, conf):
    (candidates,) = infer(nano, [Still(photo)], Settings(conf=0.01))
    assert list(refine(candidates, Settings(conf=conf))) == list(
        detect(nano, Still(photo), Settings(conf=conf))
    )


def test_multi_scale_merges_three_passes_into_one_box_an_object(nano, photo):
    (single,), (multi,) = (infer(nano, [Still(photo)], Settings(multi_scale=on)) for on in (False, True))
    assert len(multi.found) > 2 * len(single.found)
    assert refine(multi, Settings(conf=0.6)).counts()["cat"] == 1


@given(st.integers(1, 8000), st.integers(1, 8000))
def test_tiles_cover_the_picture_and_stay_in_it(width, height):
    tiles = np.array(plan_tiles((width, height), 416)).reshape(-1, 4)
    assert len(tiles) <= 36
    for axis, length in enumerate((width, height)) if len(tiles) else ():
        spans = np.unique(tiles[:, axis::2], axis=0)
        assert (spans[0, 0], spans[-1, 1]) == (0, length)
        assert (spans[1:, 0] < spans[:-1, 1]).all()


def test_tiles_find_a_small_person_in_a_4k_frame_once(nano, photo):
    frame = np.full((2160, 3840, 3), 90, np.uint8)
    frame[1000:1160, 2000:2160] = cv2.resize(photo[24:516, 32:524], (160, 160), interpolation=cv2.INTER_AREA)
    settings = {"conf": 0.4, "classes": ("person",)}
    assert not len(detect(nano, Still(frame), Settings(**settings)))
    people = detect(nano, Still(frame), Settings(tiles=True, **settings))
    assert len(people) == 1
    assert iou(people.boxes, np.array([[2000, 1000, 2120, 1160]])) > 0.5


def test_overlapped_work_keeps_its_order_reads_little_ahead_and_leaves_no_thread():
    drawn, threads = [], threading.active_count()

    def numbers():
        for number in range(1000):
            drawn.append(number)
            yield number

    source = prefetch(numbers(), ahead=2)
    squares = ordered_map(lambda number: number**2, source, workers=2)
    assert [next(squares) for _ in range(5)] == [0, 1, 4, 9, 16]
    squares.close()
    source.close()
    assert len(drawn) < 20
    assert threading.active_count() == threads
