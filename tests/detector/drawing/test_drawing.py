from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.drawing import text
from detector.drawing.compose import compose, compose_rgb
from detector.drawing.palette import DISPUTED, class_colours, track_colour
from detector.drawing.placement import free_place
from detector.media.picture import Frame, Still
from detector.media.video.yuv import YuvPicture
from detector.ops.boxes import iou
from detector.result import Result
from tests.helpers.support import found


def test_a_video_frame_and_a_photo_get_the_same_look(photo):
    result = Result(Frame(Still(photo)), found([[100, 100, 400, 300, 0.87, 0]]))
    in_rgb, in_yuv = compose_rgb([result]).astype(int), compose([result], []).rgb()
    assert np.abs(in_rgb - photo)[80:100, 100:150].mean() > 30
    assert np.abs(in_rgb - in_yuv)[80:300, 100:400].mean() < 3


def test_drawing_leaves_the_decoded_frame_and_all_else_untouched(photo):
    picture = YuvPicture.of(Still(photo))
    before = picture.planes[0].copy()
    drawn = compose([Result(Frame(picture), found([[100, 100, 400, 300, 0.9, 0]]))], [])
    assert (picture.planes[0] == before).all()
    rows, columns = np.nonzero(drawn.planes[0] != before)
    assert (rows.min(), columns.min(), rows.max(), columns.max()) == (84, 100, 299, 399)


@given(st.integers(1, 90), st.integers(1, 90), st.lists(st.floats(-50, 150), min_size=4, max_size=4))
def test_any_box_can_be_drawn_on_any_picture(width, height, corners):
    box = np.sort(np.reshape(corners, (2, 2)), axis=0).reshape(1, 4)
    result = Result(
        Frame(Still(np.zeros((height, width, 3), np.uint8))), found([[*box[0], 0.5, 1]]), blurred=box
    )
    assert compose([result, result], ["a", "b"]).frame.width == 2 * (width + width % 2)
    assert compose_rgb([result]).any()


@pytest.mark.parametrize(
    ("one", "other"), [("猫", "狗"), ("кот", "пёс"), ("قط", "كلب"), ("개", "소"), ("猫 قط", "狗 قط")]
)
def test_labels_in_any_script_have_their_own_glyphs(one, other):
    if text._font_with(one[0]) is None:
        pytest.skip("needs a font for this script")
    assert not np.array_equal(text.text_mask(one, 24), text.text_mask(other, 24))


def apart(colours):
    """The least distance between any two, in CIELAB. About 2 can just be seen."""
    lab = cv2.cvtColor(np.array([colours], np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    return min(np.linalg.norm(a - b) for a, b in combinations(lab, 2))


def test_classes_and_tracks_can_be_told_apart(nano):
    colours = class_colours(nano.info.names)
    assert len(set(colours.values())) == 80
    for scene in (
        "person, cup, dining table, cat, chair, laptop, cell phone, bottle, book, mouse, keyboard, tv, couch",
        "person, car, bicycle, motorcycle, bus, truck, traffic light, backpack, handbag, dog",
    ):
        assert apart([colours[name] for name in scene.split(", ")]) > 20
    for names in (nano.info.names[:20], ("RBC", "WBC", "Platelets", "person")):
        assert apart([*class_colours(names).values(), DISPUTED]) > 25
    assert apart([track_colour(track) for track in range(95, 115)]) > 25
    both = class_colours(("tv", "couch", "sofa", "logo"))
    assert both["couch"] == both["sofa"] != both["logo"] != both["tv"]


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 200)), min_size=1, max_size=30))
def test_labels_never_hide_each_other(corners):
    taken = []
    for x, y in corners:
        taken += filter(None, [free_place((60, 16), (x, y, x + 40, y + 90), (320, 240), taken)])
    places = np.array(taken, float)
    assert len(places) >= min(len(corners), 3)
    assert (places >= 0).all() and (places <= (320, 240) * 2).all()
    assert (iou(places, places) == np.eye(len(places))).all()
