from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.drawing.compose import painted_rgb, painted_yuv
from detector.drawing.palette import class_colours
from detector.inside.inspection import BoxPicker, Click, Inspection
from detector.inside.views import Inside, funnel, paint_inside
from detector.media.picture import Still
from detector.models.adapters.exported_output import ExportedOutput
from detector.models.adapters.output_layouts import Layout, find_levels
from detector.models.letterbox import Letterbox
from detector.models.yolo.model import YoloModel
from detector.ops.boxes import iou
from detector.ops.decode import METADATA_KEY, HeadSpec
from detector.pipeline.detect import infer, refine, trace
from detector.settings import Settings
from tests.helpers.inside import figures, worked_out
from tests.helpers.support import found

NAMES = ("cat", "犬", "<b>")
CLASSIC = HeadSpec(NAMES, 128, (32,), (((30, 60), (75, 170), (200, 380)),), 1)
MODERN = HeadSpec(NAMES, 128, (8, 16, 32), (((32, 32),), ((64, 64),), ((128, 128),)), 5)


def traced(head, picture, settings, fill):
    """`fill` gives a level's raw numbers from its shape."""

    def run(batch, threads):
        height, width = batch.shape[1:3]
        return [
            fill((len(batch), height // stride, width // stride, len(anchors), 8)).astype(np.float32)
            for stride, anchors in zip(head.strides, head.anchors, strict=True)
        ]

    network = SimpleNamespace(
        metadata={METADATA_KEY: head.to_json()}, runtime="", batch=1, workers=1, run=run
    )
    (candidates,) = infer(YoloModel("random", network), [picture], settings, keep_output=True)
    return candidates, trace(candidates, settings)


def at_random(seed):
    return lambda shape: np.random.default_rng(seed).normal(size=shape)


def blank(width, height):
    return Still(np.zeros((height, width, 3), np.uint8))


@given(st.sampled_from([CLASSIC, MODERN]), st.integers(0, 99), st.floats(0.2, 0.6), st.floats(0, 1))
def test_a_trace_accounts_for_every_candidate_as_the_textbooks_nms_does(head, seed, conf, limit):
    settings = Settings(conf=conf, iou=limit)
    candidates, way = traced(head, blank(256, 192), settings, at_random(seed))
    assert list(way.final) == list(refine(candidates, settings))

    boxes, kept, removed_by = way.candidates, [], []
    clashes = (iou(boxes.boxes, boxes.boxes) > limit) & (boxes.class_ids[:, None] == boxes.class_ids)
    for number in range(len(boxes)):
        removed_by.append(next((better for better in kept if clashes[better, number]), -1))
        kept += [number] * (removed_by[-1] < 0)
    in_view = set(way.kept.tolist())  # A box wholly outside the picture survives NMS, and is then dropped.
    assert in_view <= set(kept)
    assert way.removed_by.tolist() == removed_by
    for number, box in enumerate(way.final[:3]):
        assert worked_out(way.explain(number), (256, 192)) == pytest.approx(box.box, rel=2e-3, abs=1.5)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("as_video", [False, True])
def test_the_grid_is_hot_at_the_cell_that_sees_something(mirrored, as_video):
    def one_cell(shape):
        raw = np.full(shape, -9.0)
        raw[0, 1, 3, 2, 4:6] = 9
        return raw

    picture = blank(1280, 960)
    _, way = traced(CLASSIC, picture, Settings(), one_cell)
    assert funnel(way) == [("cells", 12), ("anchors", 36), ("candidates", 1), ("final boxes", 1)]
    assert way.origins.tolist() == [[960, 320, 1280, 640]]
    assert figures(way.explain(0))["anchor"] == [200, 380]

    for label, is_hot in ((None, True), ("cat", True), ("犬", False)):

        def paint(canvases, label=label):
            if mirrored:
                canvases[0].mirror()
            paint_inside(canvases[0], Inside(way, Inspection("grid", label=label), "", 0), {})

        pixels = painted_yuv(picture, 1, paint).rgb() if as_video else painted_rgb(picture, 1, paint)
        hot = pixels[480, 160::320, 0] > 120
        assert hot.tolist() == [is_hot and mirrored, False, False, is_hot and not mirrored]


@given(
    st.sampled_from([CLASSIC, MODERN]),
    st.sampled_from(["grid", "candidates", "nms", "box"]),
    st.integers(1, 300),
    st.integers(1, 300),
    st.sampled_from([0.3, 1.0]),
    st.sampled_from([None, 0, 2, 10**6]),
)
def test_any_view_is_drawn_on_any_picture(head, view, width, height, conf, step):
    picture = blank(width, height)
    _, way = traced(head, picture, Settings(conf=conf, tiles=True), at_random(0))
    inside = Inside(way, Inspection(view, step=step), "name", len(way.final) - 1 if len(way.final) else None)

    def paint(canvases):
        paint_inside(canvases[0], inside, class_colours(NAMES))

    assert painted_rgb(picture, 1, paint).any()
    assert painted_yuv(picture, 1, paint).frame.width == width + width % 2


@pytest.mark.parametrize(("layout", "anchors", "width"), [(Layout.YOLOV8, 1, 7), (Layout.YOLOV5, 3, 8)])
def test_an_exports_rows_are_put_back_on_its_grid(layout, anchors, width):
    """The rows are laid out as both frameworks do it: each level's `(anchors, rows, columns)`, flattened."""
    levels = [np.zeros((anchors, 64 // stride, 96 // stride, width), np.float32) for stride in (8, 16, 32)]
    levels[1][-1, 2, 5] = [88, 40, 10, 10, *[0.9] * (width - 4)]
    rows = np.concatenate([level.reshape(-1, width) for level in levels])
    letterbox = Letterbox((192, 100), (96, 50), (96, 64), top=7)
    output = ExportedOutput(letterbox, NAMES, find_levels(layout, len(rows), (96, 64)), layout, rows)
    _, slots = output.decode(0.25, every_class=False)
    assert [np.argwhere(heat).tolist() for heat in output.heat(None)] == [[], [[2, 5]], []]
    assert output.cell_boxes(slots).tolist() == [[160, 50, 192, 82]]
    assert find_levels(layout, len(rows) + 1, (96, 64)) == ()


def test_a_click_picks_the_smallest_box_there_and_stays_with_it():
    picker, click = BoxPicker(), Click(0.25, 0.25)
    assert picker.pick(found([[0, 0, 99, 99, 0.9, 0], [20, 20, 40, 40, 0.5, 1]]), click, (100, 100)) == 1
    assert picker.pick(found([[27, 20, 47, 40, 0.9, 1], [0, 0, 99, 99, 0.5, 0]]), click, (100, 100)) == 0
    assert picker.pick(found([]), click, (100, 100)) is None
