"""`lookonce export`, run by other programs."""

import cv2
import numpy as np
import pytest

import detector
from detector.models.catalogue import NANO_ONNX
from detector.ops.boxes import from_centres, iou
from tests.helpers.support import lookonce, needs, refusal, succeeded, ultralytics

SIZES = [(512, 512), (512, 288), (512, 341), (457, 512)]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "nano.onnx"
    succeeded(lookonce("export", "nano", "-o", path, "--dynamic"))
    return path


def assert_same(found, boxes, class_ids):
    assert len(found)
    assert found.class_ids.tolist() == list(class_ids)
    assert np.abs(found.boxes - boxes).max() <= 1


@pytest.fixture(params=SIZES)
def picture(request, photo):
    return cv2.resize(photo, request.param, interpolation=cv2.INTER_AREA)


def by_opencv(model, picture):
    network, (height, width) = cv2.dnn.readNetFromONNX(str(model)), picture.shape[:2]
    padded = np.pad(picture, [(0, -height % 32), (0, -width % 32), (0, 0)], constant_values=114)
    network.setInput(cv2.dnn.blobFromImage(padded, 1 / 255))
    rows = network.forward()[0].T
    boxes, scores, class_ids = (
        from_centres(rows[:, :2], rows[:, 2:4]),
        rows[:, 4:].max(1),
        rows[:, 4:].argmax(1),
    )
    kept = cv2.dnn.NMSBoxesBatched(np.hstack([boxes[:, :2], rows[:, 2:4]]), scores, class_ids, 0.25, 0.45)
    kept = kept[np.argsort(-scores[kept])]
    inside = boxes[kept].clip(0, picture.shape[1::-1] * 2)
    return inside, class_ids[kept]


def test_opencv_gives_our_boxes(exported, picture):
    assert_same(detector.load("nano-float")(picture).detections, *by_opencv(exported, picture))


@needs("ultralytics")
def test_ultralytics_gives_our_boxes(exported, photo, tmp_path):
    pictures = [cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for size in SIZES]
    np.savez(tmp_path / "pictures.npz", *pictures)
    code = f"""
model = YOLO({str(exported)!r})
results = [model(rgb[..., ::-1], iou=0.45, imgsz=512)[0] for rgb in np.load("pictures.npz").values()]
assert results[0].names[15] == "cat"
np.savez("boxes.npz", *(result.boxes.data.numpy() for result in results))
"""
    ultralytics(code, tmp_path)
    with np.load(tmp_path / "boxes.npz") as theirs:
        for picture, rows in zip(pictures, theirs.values(), strict=True):
            assert_same(detector.load("nano-float")(picture).detections, rows[:, :4], rows[:, 5])


def test_lookonce_gives_the_same_boxes_from_it(exported, picture):
    again = detector.load(exported, float32=True)(picture).detections
    assert_same(detector.load("nano-float")(picture).detections, again.boxes, again.class_ids)


@needs("ultralytics")
def test_the_usual_export_needs_no_options_elsewhere(photo, tmp_path):
    succeeded(lookonce("export", "nano", "-o", tmp_path / "fixed.onnx", "--size", 320))
    square = cv2.resize(photo, (320, 320))
    ours = detector.load("nano-float", size=320)(square).detections
    assert_same(ours, *by_opencv(tmp_path / "fixed.onnx", square))
    cv2.imwrite(tmp_path / "square.png", square[..., ::-1])
    ultralytics("np.save('rows', YOLO('fixed.onnx')('square.png', iou=0.45)[0].boxes.data.numpy())", tmp_path)
    rows = np.load(tmp_path / "rows.npy")
    assert_same(ours, rows[:, :4], rows[:, 5])


def test_the_8_bit_model_is_exported_too(photo, tmp_path):
    succeeded(lookonce("export", "nano", "-o", tmp_path / "int8.onnx", "--dynamic", "--int8"))
    assert (tmp_path / "int8.onnx").stat().st_size < NANO_ONNX.stat().st_size / 3
    ours, theirs = (
        detector.load(each, conf=0.5)(photo, size=512).detections for each in ("nano", tmp_path / "int8.onnx")
    )
    assert sorted(ours.labels) == sorted(theirs.labels)
    assert iou(ours.boxes, theirs.boxes).max(axis=1).min() > 0.9


def test_what_cannot_be_exported_is_refused(exported, tmp_path):
    for model, options, cause in (
        (exported, [], "not one of lookonce's own"),
        ("yolo11n.pt", [], "not one of lookonce's own"),
        ("nano", ["--size", 100], "multiple of 32"),
    ):
        assert cause in refusal(lookonce("export", model, "-o", tmp_path / "out.onnx", *options))
    assert "already exists" in refusal(lookonce("export", "nano", "-o", exported))
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("dynamic", [["--dynamic"], []])
def test_an_export_keeps_its_boxes_in_the_precision_that_is_chosen_for_it(dynamic, photo, tmp_path):
    succeeded(lookonce("export", "nano", "-o", tmp_path / "m.onnx", *dynamic))
    chosen, exact = (detector.load(tmp_path / "m.onnx", float32=each) for each in (False, True))
    for picture in (photo, photo[:, :400], photo[:330], photo[:, 430:]):
        wanted, found = exact(picture, conf=0.5).detections, chosen(picture).detections
        assert len(wanted)
        assert iou(wanted.boxes, found.boxes).max(axis=1).min() > 0.95
