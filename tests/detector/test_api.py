import itertools

import numpy as np
import pytest
from PIL import Image

import detector
from tests.helpers.media import read_rows


@pytest.fixture(scope="module")
def model():
    return detector.load(conf=0.5)


def test_every_kind_of_image_gives_the_same_boxes(model, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "photo.png")
    expected = list(model(photo).detections)
    assert {each.label for each in expected} == {"person", "cat", "cup"}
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
