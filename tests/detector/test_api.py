import io
import itertools
import json

import cv2
import numpy as np
import pandas
import pytest
from PIL import Image

import detector
from detector import Region
from detector.media.sources import SAMPLE
from tests.helpers import mot
from tests.helpers.media import read_rows
from tests.helpers.support import ScriptedModel, needs, shared


@pytest.fixture(scope="module")
def model():
    return detector.load(conf=0.5)


def test_every_kind_of_image_gives_the_same_boxes(model, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "photo.png")
    expected = list(model(photo).detections)
    assert {each.label for each in expected} >= {"person", "cat", "cup"}
    for result in (
        model(tmp_path / "photo.png"),
        model(Image.fromarray(photo)),
        model(photo[..., ::-1], bgr=True),
    ):
        assert list(result.detections) == expected


def test_options_hold_for_one_call(model, photo):
    assert model(photo, classes="cat").detections.labels == ["cat"]
    assert len(model(photo).detections) > 1


def test_nothing_found_is_still_a_result(model):
    result = model(np.zeros((1, 7), np.uint8))
    assert result.detections.boxes.shape == (0, 4)
    assert result.annotated().shape == (1, 7, 3)


def test_video_yields_frames_in_order(model):
    results = list(itertools.islice(model.video("sample", track=True), 6))
    assert [(each.frame, round(each.time * 30)) for each in results] == [(n, n) for n in range(6)]
    assert set(results[0].detections.track_ids) == set(results[-1].detections.track_ids)
    assert (results[0].annotated() != results[0].image()).any()


def test_annotate_writes_records_and_refuses_to_overwrite(model, tmp_path):
    assert model.annotate("sample", None, detections=tmp_path / "d.jsonl", fast=True).frames == 240
    assert len(read_rows(tmp_path / "d.jsonl")) == 240
    with pytest.raises(detector.UserError, match="already exists"):
        model.annotate("sample", None, detections=tmp_path / "d.jsonl")


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.zeros((9, 9, 3)), {}, "float64"),
        (None, {}, "NoneType"),
        (np.zeros((9, 9, 3), np.uint8), {"conf": 25}, "from 0 to 1"),
        (np.zeros((9, 9, 3), np.uint8), {"classes": ["persn"]}, "Did you mean person"),
    ],
)
def test_mistakes_are_named(model, image, options, cause):
    with pytest.raises(detector.UserError, match=cause):
        model(image, **options)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model, photo: model(photo, track=True), r"model\.session"),
        (lambda model, photo: detector.Detector(model.model, track=True)([photo]), r"model\.session"),
        (lambda model, photo: model(photo, regions=Region("a", [(0, 0), (1, 1)])), r"model\.session"),
        (lambda model, photo: model(photo, cnof=0.3), "Did you mean conf"),
        (lambda model, photo: model(photo, imgsz=320), "Did you mean size"),
        (lambda model, photo: model(photo, conf="high"), "conf is 'high'"),
        (lambda model, photo: model(photo, size=320.5), "whole number"),
        (lambda model, photo: model(photo, tiles="no"), "True or False"),
        (lambda model, photo: model(photo, blur=True), "names no class"),
        (lambda model, photo: model(photo, blur=""), "names no class"),
        (lambda model, photo: model(photo, classes=[80]), "0 to 79"),
        (lambda model, photo: model(photo, regions=[(0, 0), (1, 1)]), "Region"),
        (lambda model, photo: model("clip.mp4"), r"model\.video"),
        (lambda model, photo: model(photo).detections[99], "no detection 99"),
        (lambda model, photo: model(photo).detections["cat"], "Index these"),
        (lambda model, photo: model.video(photo), "iterable of frames"),
        (lambda model, photo: model.video("sample", fps=10), "states its own"),
        (lambda model, photo: model.video("sample", cnof=0.3), "Did you mean conf"),
        (lambda model, photo: model.session(fps=0), "fps is 0"),
        (lambda model, photo: model.session()(photo, conf=0.1), "keeps its options"),
        (lambda model, photo: list(model.video([photo, photo[:99]])), "new session"),
        (lambda model, photo: model.label("sample", "data", format="voc"), "yolo, coco"),
        (lambda model, photo: model.label("sample", "data", track=True), "Leave track out"),
        (lambda model, photo: model.annotate("sample", None, counts="c.csv"), "lines or zones"),
        (lambda model, photo: model.annotate("sample", 3), "Give a path"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, cause, model, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(detector.UserError, match=cause):
        call(model, photo)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("option", [{"size": 320}, {"multi_scale": True}, {"iou": 0.7}])
def test_an_option_that_the_model_would_ignore_is_refused(option):
    with pytest.raises(detector.UserError, match=next(iter(option))):
        detector.Detector(ScriptedModel(list, uses_nms=False, resizable=False), **option)


def test_options_are_taken_as_people_give_them(model, photo, tmp_path):
    zone = {"name": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    (tmp_path / "door.json").write_text(json.dumps({"version": 1, "regions": [zone]}))
    for classes in ([0, 15], np.array([0, 15]), "person, Cat", {"cat", "person"}):
        result = model(photo, classes=classes, blur=None, regions=str(tmp_path / "door.json"))
        assert result.detections.counts() == {"person": 1, "cat": 1}
        assert (result.counts[0].present, result.detections.track_ids) == (2, None)


def test_a_list_gives_a_list(model, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "photo.png")
    results = model([photo[..., ::-1], str(tmp_path / "photo.png"), photo[:9, :9]], bgr=True)
    assert [each.detections.labels for each in results] == [model(photo).detections.labels] * 2 + [[]]
    assert (model([]), len(model(np.stack([photo, photo])))) == ([], 2)


def test_detections_are_indexed_by_number_slice_and_mask(model, photo):
    found = model(photo).detections
    assert (found[0], found[-1]) == (next(iter(found)), list(found)[-1])
    assert list(found[1:]) == list(found[list(range(1, len(found)))]) == list(found)[1:]
    assert found[found.labels == "cat"].labels == ["cat"]
    assert "cat" not in found[(found.labels != "cat") & (found.scores > 0)].labels
    assert len(found[[]]) == 0


def test_records_go_straight_into_pandas(model, photo):
    result = model(photo)
    table = pandas.DataFrame(json.loads(json.dumps(result.to_records())))
    np.testing.assert_allclose(table[["x1", "y1", "x2", "y2"]], result.detections.boxes)
    assert table.label.tolist() == result.detections.labels == [model.names[each] for each in table.class_id]
    assert result.detections[table.label == "cat"].labels == ["cat"]


def test_a_result_as_opencv_and_a_notebook_take_it(model, photo):
    result = model(photo)
    assert np.array_equal(result.annotated(bgr=True), result.annotated()[..., ::-1])
    assert result.annotated(bgr=True).flags.c_contiguous
    assert np.array_equal(Image.open(io.BytesIO(result._repr_png_())), result.annotated())


def test_a_result_is_not_saved_over_its_source(model, photo, tmp_path):
    Image.fromarray(photo).save(path := tmp_path / "photo.png")
    before = path.read_bytes()
    with Image.open(path) as opened:
        for source in (path, opened):
            with pytest.raises(detector.UserError, match="would overwrite"):
                model(source).save(path)
    assert path.read_bytes() == before


def capture_loop(path):
    """As OpenCV programs read a video, into one array."""
    capture, frame = cv2.VideoCapture(str(path)), None
    while (read := capture.read(frame))[0]:
        yield (frame := read[1])


def test_a_session_tracks_counts_and_blurs_a_callers_frames(model):
    options = {
        "regions": [Region("middle", [(0.5, 0), (0.5, 1)])],
        "classes": "cat",
        "blur": "person",
        "size": 320,
    }
    session = model.session(fps=30, **options)
    results = [session(frame, bgr=True) for frame in capture_loop(SAMPLE)]
    assert results[-1].counts[0].totals == {("in", "cat"): 1, ("out", "cat"): 1}
    assert (results[-1].frame, results[-1].time) == (239, pytest.approx(239 / 30))
    assert all(len(result.blurred) for result in results[:20])
    assert not np.array_equal(results[0].image(), results[60].image())


def test_any_iterable_is_a_video(model):
    results = list(model.video(itertools.islice(capture_loop(SAMPLE), 8), bgr=True, fps=10, track=True))
    assert [each.time for each in results] == pytest.approx(np.arange(8) / 10)
    assert results[0].detections[0].track in results[-1].detections.track_ids


@needs("trackeval")
def test_a_session_tracks_as_well_as_annotate():
    folder, model = shared("data/video"), detector.load(track=True)
    session, video = model.session(fps=30), folder / "street-720p.mp4"
    own_loop = [session(frame, bgr=True).detections for frame in capture_loop(video)]
    whole_file = [result.detections for result in model.video(video)]
    assert mot.idf1(folder, "street-720p", own_loop) == pytest.approx(
        mot.idf1(folder, "street-720p", whole_file), abs=1
    )
